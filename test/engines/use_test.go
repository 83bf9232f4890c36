package engines

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// wantUse checks that job 1's only attempt is measured, and returns its node and its engine's id.
func (l *laptop) wantUse() (node, engineID string) {
	l.Helper()
	a := l.attempts("1")[0]
	if a.Node == nil || a.EngineID == nil || a.CPUSeconds == nil || a.PeakMemory == nil || *a.PeakMemory < 60<<20 {
		l.Fatalf("the attempt is %+v", a)
	}
	return string(*a.Node), *a.EngineID
}

const useMemory = "dd if=/dev/zero of=/dev/null bs=60M count=1"

func TestSlurmAttemptNamesItsNodeAndJob(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(c.entry("hpc"))
	script := useMemory + "; echo $SLURMD_NODENAME $SLURM_JOB_ID >>where"
	l.duly("run", "--wait", "--", "sh", "-c", script)
	node, id := l.wantUse()
	wantIn(t, l.lines("where")[0], node+" "+id)

	l.duly("run", "--wait", "--", "sh", "-c", script)
	if asked := c.all("%m"); len(asked) != 2 || asked[0] != asked[1] {
		t.Errorf("before and after its memory was learned, Slurm was asked for %q", asked)
	}
}

func TestKubeAttemptNamesItsNodeAndPod(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	l := newLaptop(t, n.entry("k", "", "", "cpus = 1"))
	l.duly("run", "--site", "k", "--wait", "--", "sh", "-c", useMemory+"; uname -n")
	node, pod := l.wantUse()
	wantIn(t, l.duly("logs", "1"), pod)
	wantIn(t, n.kubectl("", "get", "nodes", "-o", "name"), node)
}

func TestKubeTaskThatIsKilledForMemoryGetsMore(t *testing.T) {
	t.Parallel()
	n := newNamespace(t)
	l := newLaptop(t, n.entry("k", "", "resources: {limits: {memory: 100Mi}}", "cpus = 1"))
	l.duly("run", "--site", "k", "--wait", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=200M", "count=1")
	if outcomes := l.outcomes("1"); outcomes[model.Lost] != 1 || outcomes[model.Done] != 1 {
		t.Errorf("the attempts are %v", outcomes)
	}
}

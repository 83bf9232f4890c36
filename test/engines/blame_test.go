package engines

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// The first node that a task reaches fails all that it gets.
func TestSlurmBadNodeIsBenched(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(c.entry("hpc", "cpus = 2"))
	l.duly("run", "--array", "1-12", "--wait", "--", "sh", "-c", `ln -s $SLURMD_NODENAME bad 2>/dev/null; [ $SLURMD_NODENAME != $(readlink bad) ]`)
	bad, err := os.Readlink(filepath.Join(l.dir, "bad"))
	must(t, err)
	if outcomes := l.outcomes("1"); outcomes[model.Done] != 12 || outcomes[model.Failed] < 3 || outcomes[model.Failed] > 8 {
		t.Errorf("the attempts are %v", outcomes)
	}

	c.awaitEmpty()
	l.duly("daemon", "stop")
	until(t, "the site is up", func() bool { return l.site("hpc").State == model.SiteUp })
	site := l.site("hpc")
	if len(site.Benched) != 1 || site.Benched[0].Node == nil || string(*site.Benched[0].Node) != bad {
		t.Fatalf("%s is bad, and the site is %+v", bad, site)
	}
	wantIn(t, *site.Trouble, "failed on node "+bad)
	// A task that is to run once is never a probe, however long all this has taken.
	l.duly("run", "--once", "--wait", "--", "true")
	if excluded := c.all("%x"); excluded[len(excluded)-1] != bad {
		t.Errorf("the allocations excluded %q", excluded)
	}
}

// Slurm refuses a job that keeps off the only node that the site's options leave.
func TestSlurmBadTaskRunsOnItsOnlyNode(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(strings.Replace(c.entry("hpc", "cpus = 1"), "--comment", "-x n[1-2] --comment", 1))
	l.exits(1, "run", "--wait", "--", "sh", "-c", "echo $SLURMD_NODENAME >>nodes; exit 3")
	if nodes, site := l.lines("nodes"), l.site("hpc"); !slices.Equal(nodes, []string{"n3", "n3", "n3"}) || site.Trouble != nil {
		t.Errorf("it ran on %q, and the site is %+v", nodes, site)
	}
}

func TestSlurmTaskThatKillsItsRunnerFails(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(c.entry("hpc", "cpus = 2"))
	l.exits(1, "run", "--array", "1-2", "--wait", "--", "sh", "-c", `[ {i} = 2 ] || kill -9 $PPID`)
	if outcomes := l.outcomes("1"); outcomes[model.Done] != 1 || outcomes[model.Failed] == 0 {
		t.Errorf("the attempts are %v", outcomes)
	}
	wantIn(t, l.why(), "with only this task on it")
}

func TestSSHStoppedDaemonBlamesNoSite(t *testing.T) {
	t.Parallel()
	const lostAfter = 2 * time.Second
	l := newLaptop(t, commonHost(t).entry("lab", shared, installed(), "lost_after = '2s'")+"[sites.here]\ncpus = 2\nheartbeat = '300ms'\nlost_after = '2s'\n")
	until(t, "the host is up", func() bool { return l.site("lab").Trouble == nil })
	l.duly("run", "--array", "1-4", "--", "sh", "-c", "echo x >>runs; "+gate)
	until(t, "all run", func() bool { return l.outcomes("1")[model.Running] == 4 })
	daemon := asked[api.Status](l, "daemon", "status").PID
	must(t, syscall.Kill(daemon, syscall.SIGSTOP))
	time.Sleep(2 * lostAfter) // its length is what is tested
	must(t, syscall.Kill(daemon, syscall.SIGCONT))
	l.duly("site", "ls") // by its answer, the daemon has seen the time
	l.open()
	l.duly("wait", "1")
	if runs, outcomes := len(l.lines("runs")), l.outcomes("1"); runs != 4 || !maps.Equal(outcomes, map[model.Outcome]int{model.Done: 4}) {
		t.Errorf("%d runs: %v", runs, outcomes)
	}
	if failures := l.site("lab").Failures + l.site("here").Failures; failures != 0 {
		t.Errorf("the sites have %d failures", failures)
	}
}

// cutOff starts a task on a host that is soon given up, with another site free, and cuts the link.
func cutOff(t *testing.T, host *sshHost, flags ...string) (l *laptop, mend func()) {
	t.Helper()
	sites := host.entry("lab", shared, installed(), "lost_after = '1s'")
	l = newLaptop(t, sites)
	until(t, "the host is up", func() bool { return l.site("lab").Trouble == nil })
	l.duly(slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", "echo $DULY_SITE >>runs; " + gate})...)
	until(t, "it runs", func() bool { return l.outcomes("1")[model.Running] == 1 })
	l.setSites(sites + "[sites.here]\ncpus = 1\n")
	return l, host.cut()
}

func TestSSHOnceOutwaitsACut(t *testing.T) {
	t.Parallel()
	l, mend := cutOff(t, newHost(t), "--once")
	l.awaitTrouble("tasks under --once may still run there", "duly cancel 1")
	l.duly("daemon", "stop")
	l.awaitTrouble("tasks under --once may still run there")
	l.open()
	mend()
	l.duly("wait", "1")
	if runs := l.lines("runs"); !slices.Equal(runs, []string{"lab"}) {
		t.Errorf("it ran on %q", runs)
	}
}

func TestSSHOnceOnAHostThatNeverReturns(t *testing.T) {
	t.Parallel()
	l, _ := cutOff(t, newHost(t), "--once")
	l.awaitTrouble("duly cancel 1")
	l.duly("cancel", "1")
	l.open()
	l.duly("retry", "1", "--wait")
	if runs := l.lines("runs"); !slices.Equal(runs, []string{"lab", "here"}) {
		t.Errorf("it ran on %q", runs)
	}
}

// ssh is made to say what it says on a machine without a network.
func TestSSHOfflineDaemonBlamesNoSite(t *testing.T) {
	t.Parallel()
	const offline = "ProxyCommand sh -c 'echo connect: Network is unreachable >&2'\n"
	host := newHost(t)
	l := newLaptop(t, host.entry("lab", shared, installed(), "lost_after = '3s'"))
	l.duly("run", "--site", "lab", "--", "sh", "-c", "echo x >>runs; "+gate)
	until(t, "it runs", func() bool { return l.outcomes("1")[model.Running] == 1 })
	host.rewrite("ssh_config", func(config string) string { return offline + config })
	host.rig("drop")
	until(t, "it is unknown", func() bool { return l.outcomes("1")[model.Unknown] == 1 })
	time.Sleep(4 * time.Second) // longer than lost_after
	if outcomes, site := l.outcomes("1"), l.site("lab"); outcomes[model.Unknown] != 1 || site.State != model.SiteSilent || site.Failures != 0 {
		t.Errorf("the attempts are %v, and the site %+v", outcomes, site)
	}
	l.open()
}

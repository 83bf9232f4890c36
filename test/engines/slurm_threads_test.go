package engines

import (
	"slices"
	"testing"
)

func TestSlurmTasksGetThreadsFromCPUsOrSetup(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	l := c.laptop(c.entry("hpc", "partition = 'short'", "setup = 'export MKL_NUM_THREADS=7'"))
	l.duly("run", "--cpus", "2", "--array", "1-2", "--takes", "6m", "--wait", "--", "sh", "-c", "echo $OMP_NUM_THREADS,$MKL_NUM_THREADS >>threads")
	if got, want := l.lines("threads"), []string{"2,7", "2,7"}; !slices.Equal(got, want) {
		t.Errorf("the tasks saw %q, want %q", got, want)
	}
}

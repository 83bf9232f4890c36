package engines

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

func TestANewStoreTakesNothingFromAHostsOldRunner(t *testing.T) {
	t.Parallel()
	host := newHost(t)
	startsAfresh(newLaptop(t, host.entry("lab", shared, installed())))
}

// The folder within the workdir is named for the state folder's path, so both stores have the same.
func TestANewStoreTakesNothingFromAnOldAllocation(t *testing.T) {
	t.Parallel()
	workdir := fmt.Sprintf("workdir = %q", t.TempDir())
	c := newCluster(t)
	startsAfresh(c.laptop(c.entry("hpc", workdir)))
}

// startsAfresh moves the state folder aside under a running task, and runs another job.
func startsAfresh(l *laptop) {
	l.duly("run", "--", "sh", "-c", "echo old >>runs; "+gate+"echo old")
	until(l, "the old job runs", func() bool { return len(l.lines("runs")) == 1 })
	must(l, os.Rename(l.home.State, l.home.State+".old"))

	l.duly("run", "--", "sh", "-c", "echo new >>runs; echo new")
	l.open()
	l.duly("wait", "1")
	if runs, log := l.lines("runs"), l.duly("logs", "1"); !slices.Equal(runs, []string{"old", "new"}) || log != "new\n" {
		l.Errorf("the runs are %q, and the new job's log is %q", runs, log)
	}

	// The old store still collects its own.
	l.duly("daemon", "stop")
	must(l, os.Rename(l.home.State, l.home.State+".new"))
	must(l, os.Rename(l.home.State+".old", l.home.State))
	l.duly("wait", "1")
	if runs, log := l.lines("runs"), l.duly("logs", "1"); len(runs) != 2 || log != "old\n" {
		l.Errorf("the runs are %q, and the old job's log is %q", runs, log)
	}
}

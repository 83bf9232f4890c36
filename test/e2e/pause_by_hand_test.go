package e2e

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// isStopped reports whether a signal has stopped a process.
func isStopped(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && bytes.Contains(stat, []byte(") T "))
}

func TestPauseByHandStopsAProcessUntilResume(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.submit("--once", "--", "sh", "-c", "sleep 600 & echo $! >> child; "+gate+"; kill $!; echo ended >> order")
	child := u.pids("child", 1)[0]
	waiter := u.start("wait", "1")

	u.duly("pause", "1")
	u.until("the task's child is stopped", func() bool { return isStopped(child) })
	u.until("wait says so", func() bool { return strings.Contains(waiter.stderr.String(), "paused by hand") })
	u.touch("go")
	u.duly("run", "--wait", "--", "sh", "-c", "echo other >> order")
	u.duly("resume", "1")
	waiter.exits(0)

	if order := u.lines("order"); !slices.Equal(order, []string{"other", "ended"}) {
		t.Errorf("the jobs ended in the order %v", order)
	}
	if job := u.show("1"); job.Paused || len(job.Attempts) != 1 || job.Attempts[0].PausedSeconds <= 0 {
		t.Errorf("after its pause the job is:\n%s", u.duly("show", "1", "--json"))
	}
}

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// limitOpenFiles lowers the limit of the user's runner, until restore is called.
func (u *user) limitOpenFiles(n uint64) (restore func()) {
	pid := runners(u.home)[0]
	var before unix.Rlimit
	u.check(unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &before))
	u.check(unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: n, Max: before.Max}, nil))
	return func() { u.check(unix.Prlimit(pid, unix.RLIMIT_NOFILE, &before, nil)) }
}

// waitsSince waits until `duly why` gives a reason for which a job is not over.
func (u *user) waitsSince(job, reason string) {
	u.t.Helper()
	u.until("duly says "+reason, func() bool {
		if shown := u.show(job); shown.State.Over() || shown.Tasks.Failed > 0 {
			u.t.Fatalf("job %s did not wait:\n%s", job, u.duly("show", job))
		}
		return strings.Contains(u.duly("why", job), reason)
	})
}

func TestTasksWaitForARunnerThatCanOpenNoFile(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.duly("run", "--wait", "--", "true")
	restore := u.limitOpenFiles(3)
	u.submit("--", "sh", "-c", "echo cancelled >>ran")
	u.waitsSince("2", "too many open files")
	u.duly("cancel", "2")
	u.start("wait", "2").exits(6)

	u.submit("--array", "1-3", "--", "sh", "-c", "echo {i} >>ran")
	u.waitsSince("3", "too many open files")
	restore()
	u.duly("wait", "3")
	if ran, attempts := u.lines("ran"), u.show("3").Attempts; len(ran) != 3 || len(attempts) != 3 {
		t.Errorf("the tasks %v ran, in %d attempts", ran, len(attempts))
	}
}

func TestFewerTasksRunAtOnceUnderALowLimitOnFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(20))
	u.duly("run", "--wait", "--", "true")
	u.limitOpenFiles(48)
	u.submit("--array", "1-20", "--", "sh", "-c", "echo out; echo err >&2; "+gate)
	u.waitsSince("2", "only 48 open files")
	u.touch("go")
	u.duly("wait", "2")
	if log := u.duly("logs", "2.20"); !strings.Contains(log, "out") {
		t.Errorf("the last task's log is %q", log)
	}
}

func TestOutputWaitsForRoomInTheLog(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.submit("--", "sh", "-c", "echo begun >>began; "+gate+"; seq 1000; echo ended >>ended")
		d.until("the task runs", func() bool { return len(d.lines("began")) > 0 })
		d.duly("daemon", "stop")
		d.fill()
		d.touch("go")
		d.until("the task has printed", func() bool { return len(d.lines("ended")) > 0 })
		d.until("the runner has met the full disk", func() bool {
			logs, _ := filepath.Glob(d.home.Spools() + "/*/attempts/*.stdout")
			return len(logs) > 0
		})

		d.clear()
		d.duly("wait", "1")
		if lines := len(strings.Fields(d.duly("logs", "1"))); lines != 1000 {
			t.Errorf("the log has %d lines of 1000", lines)
		}
	})
}

package runner

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// hungUp notes that the runner got SIGHUP, as it does when systemd ends the login session that it began in.
const hungUp note = "hung-up"

// watchHangup returns a function that writes the note hungUp if that signal has come since.
func watchHangup(dir spool.Dir) func() {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return func() {
		signal.Stop(hangups) // it waits until signals that have come are delivered
		if len(hangups) > 0 {
			_ = hungUp.writeNow(dir) // without the note, this passes for one death of the runner
		}
	}
}

// NoteEviction records that an engine is ending a spool's runner, so that no task is suspected of that.
func NoteEviction(dir spool.Dir) error { return evicted.writeNow(dir) }

// WasEvicted reports whether NoteEviction has been called for a spool.
func WasEvicted(dir spool.Dir) bool { return evicted.exists(dir) }

// Crashed reports whether one of its tasks may have killed a dead runner. That is not
// so after an eviction, the end of a login session, or a restart of the machine or
// container, which leaves no process that is older than the runner.
func Crashed(dir spool.Dir) bool {
	if evicted.exists(dir) || hungUp.exists(dir) {
		return false
	}
	c, err := readConfig(dir)
	if err != nil {
		return false // the spool was deleted, or a power cut took it
	}
	return slices.ContainsFunc(proc.All(), func(p proc.Process) bool { return instant(p.Started) <= c.Launched })
}

package runner

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// NoteEviction records that an engine is ending a spool's runner, so that no task is suspected of that.
func NoteEviction(dir spool.Dir) error { return evicted.writeNow(dir) }

// WasEvicted reports whether NoteEviction has been called for a spool.
func WasEvicted(dir spool.Dir) bool {
	at, err := evicted.read(dir)
	return err == nil && at != model.Never
}

// OutlivedByMachine reports whether the machine of a dead runner has stayed up
// since Launch. A restart of a machine or a container leaves no process that is older.
func OutlivedByMachine(dir spool.Dir) bool {
	c, err := readCharter(dir)
	if err != nil {
		return false // the spool was deleted, or a power cut took it
	}
	return slices.ContainsFunc(proc.All(), func(p proc.Process) bool { return instant(p.Started) <= c.Launched })
}

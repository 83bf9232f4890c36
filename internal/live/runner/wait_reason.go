package runner

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

// longWait is how long a task's leftovers may hold up its end before the user is told.
const longWait = 10 * time.Second

// waitReason words for the user one reason for which tasks wait at this runner,
// or is empty. obstacle is what keeps the next one from starting, or nil.
func (r *runner) waitReason(obstacle error) string {
	switch {
	case errors.Is(obstacle, syscall.EAGAIN):
		return fmt.Sprintf("tasks wait to start: %v; too many processes run there, see `ulimit -u`", obstacle)
	case obstacle != nil:
		return fmt.Sprintf("tasks wait to start: %v", obstacle)
	}
	for _, a := range r.running {
		if err := a.logObstacle(); err != nil {
			return fmt.Sprintf("a task of job %d waits until its log can be written: %v", a.job, err)
		}
		if a.awaitsLeftovers() && len(a.leftovers.processes) > 0 && time.Since(a.exited) >= longWait {
			return fmt.Sprintf("a task of job %d has exited, and is done only when what it left running has ended: %s", a.job, a.leftovers.names())
		}
	}
	return ""
}

// DiskWaitReason words for the user that a spool's disk is full, or is empty.
// Its runner cannot say so itself, since it reports through a file there.
func DiskWaitReason(dir spool.Dir) string {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(string(dir), &disk); err != nil || disk.Blocks == 0 || disk.Bavail > 0 {
		return ""
	}
	return fmt.Sprintf("the disk that holds %s is full, so tasks wait; free some space there", dir)
}

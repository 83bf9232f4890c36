package runner

import (
	"slices"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
)

// hasProcesses reports whether an attempt whose first process has ended has others.
// The topmost of those have become the runner's children, so in the common
// case this costs one short read.
func (r *runner) hasProcesses(a *attempt) bool {
	unowned := len(r.unownedOrphans)
	if slices.ContainsFunc(r.subreaper.Orphans(a.pid), func(pid int) bool { return r.owner(pid) == a }) {
		return true
	}
	// A process shows no mark while it is in exec or exit, so a new orphan without an owner is polled once more.
	return len(r.unownedOrphans) > unowned && time.Since(a.exited) < leastLeftoverWait
}

// owner returns the attempt that one of the runner's children is to die with.
// It is nil for a daemon, for the guard of pauses, and for an orphan that several attempts could have started.
func (r *runner) owner(pid int) *attempt {
	if pid == r.pauses.guard.pid {
		return nil
	}
	for _, a := range r.running {
		if a.pid == pid && a.exited.IsZero() || a.processes[pid] {
			return a
		}
	}
	group, _ := syscall.Getpgid(pid)
	mark, tag := proc.Mark(pid), proc.ReadTag(pid)
	if tag == proc.DaemonTag {
		return nil
	}
	for _, a := range r.running {
		if a.pid == group || r.mark(a.id) == mark || r.tag(a.id) == tag {
			a.processes[pid] = true
			return a
		}
	}
	// It has left its group, its environment and its tag behind. Killing it could
	// break another task, so it dies with the last attempt that could have started it.
	if _, known := r.unownedOrphans[pid]; !known {
		r.unownedOrphans[pid] = r.running[len(r.running)-1].id
	}
	if len(r.running) == 1 || r.running[1].id > r.unownedOrphans[pid] {
		return r.running[0]
	}
	return nil
}

// processTree returns those of all that are an attempt's processes, parents first.
func (r *runner) processTree(a *attempt, all []proc.Process) []int {
	roots := slices.DeleteFunc(r.subreaper.Orphans(a.pid), func(pid int) bool { return r.owner(pid) != a })
	if a.exited.IsZero() {
		roots = append(roots, a.pid)
	}
	return proc.Tree(all, func(p proc.Process) bool { return slices.Contains(roots, p.PID) })
}

// signal sends signals to every process of an attempt, parents first.
func (r *runner) signal(a *attempt, signals ...syscall.Signal) {
	var targets []int
	for _, pid := range r.processTree(a, proc.All()) {
		if pid != a.pid {
			a.processes[pid] = true
		}
		// The group is signalled as one, which no member escapes by forking.
		if group, err := syscall.Getpgid(pid); err == nil && group != a.pid {
			targets = append(targets, pid)
		} else if err == nil && !slices.Contains(targets, -group) {
			targets = append(targets, -group)
		}
	}
	for _, signal := range signals {
		signalAll(targets, signal)
	}
}

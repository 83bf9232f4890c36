package runner

import (
	"slices"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
)

// survives reports whether an attempt whose first process has ended has others.
// The topmost of those have become the runner's children, so in the common
// case this costs one short read.
func (r *runner) survives(a *attempt) bool {
	strays := len(r.strays)
	if slices.ContainsFunc(r.orphans.Suspects(a.pid), func(pid int) bool { return r.owner(pid) == a }) {
		return true
	}
	// A process shows no mark while it is in exec or exit, so a new stray is worth a second look.
	return len(r.strays) > strays && time.Since(a.exited) < linger
}

// owner returns the attempt that one of the runner's children is to die with.
// It is nil for a daemon, and for a stray that several attempts could have started.
func (r *runner) owner(pid int) *attempt {
	for _, a := range r.running {
		if a.pid == pid && a.exited.IsZero() || a.kin[pid] {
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
			a.kin[pid] = true
			return a
		}
	}
	// It has left its group, its environment and its tag behind. Killing it could
	// break another task, so it dies with the last attempt that could have started it.
	if _, known := r.strays[pid]; !known {
		r.strays[pid] = r.running[len(r.running)-1].id
	}
	if len(r.running) == 1 || r.running[1].id > r.strays[pid] {
		return r.running[0]
	}
	return nil
}

// family returns those of all that are an attempt's processes, parents first.
func (r *runner) family(a *attempt, all []proc.Process) []int {
	roots := slices.DeleteFunc(r.orphans.Suspects(a.pid), func(pid int) bool { return r.owner(pid) != a })
	if a.exited.IsZero() {
		roots = append(roots, a.pid)
	}
	return proc.Family(all, func(p proc.Process) bool { return slices.Contains(roots, p.PID) })
}

// signal sends signals to every process of an attempt, parents first.
func (r *runner) signal(a *attempt, signals ...syscall.Signal) {
	var targets []int
	for _, pid := range r.family(a, proc.All()) {
		if pid != a.pid {
			a.kin[pid] = true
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

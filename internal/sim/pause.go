package sim

import "github.com/duly-scheduler/duly/internal/sched/model"

func (r *run) paused() bool { return r.pausedAt != model.Never }

// pause stops a run in place, at no cost.
func (w *world) pause(r *run) {
	if r.next == nil || r.paused() {
		return
	}
	w.countWork(r)
	r.pausedAt = w.now
	r.next = &event{} // This outdates the event at which it would have ended.
	w.use(r.worker.site, -r.cpus)
}

// resume lets a paused run go on where it stood.
func (w *world) resume(r *run) {
	if !r.paused() {
		return
	}
	w.recordPause(r)
	if !r.saving {
		r.since = w.now.Add(max(0, r.since.Sub(r.pausedAt))) // It may have been paused while it copied or resumed.
	}
	r.pausedAt = model.Never
	w.use(r.worker.site, r.cpus)
	w.scheduleRun(r)
}

// recordPause records a run's pause as ending now.
func (w *world) recordPause(r *run) {
	if w.now > r.pausedAt {
		w.result.Pauses = append(w.result.Pauses, Pause{Attempt: r.record, Start: r.pausedAt, End: w.now})
	}
}

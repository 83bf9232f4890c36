package sim

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A run is an attempt as it really goes. Work is in milliseconds at speed 1.
type run struct {
	id     model.AttemptID
	row    int
	cpus   int
	worker *worker
	index  int // its place in its site's runs
	record int // its place in the result's attempts

	start      model.Time
	work       float64 // the work that was done by the time since
	goal       float64 // the work at which it ends
	ending     ending
	since      model.Time // when it last got to work, or will after a pause
	startLag   float64    // the world's lag when it started
	saving     bool       // it stands still for a checkpoint, until since
	suspending bool       // it stops after that checkpoint
	pausedAt   model.Time // when its pause began; Never unless it is paused
	next       *event     // nil once it has ended
	first      event      // most runs need no other, so keeping the first here saves an allocation
}

func (w *world) order(a *model.Attempt, at *worker) {
	r := &run{id: a.ID, row: w.scenario.rowOf(a.Job, a.Task.Number), cpus: a.Job.Needs.CPUs, worker: at, pausedAt: model.Never}
	r.ending = w.scenario.drawEnding(r.row, a.Try, at.site.index)
	w.runs.put(r.id, r)
	if at.up {
		w.start(r)
	} else {
		at.orders = append(at.orders, r)
	}
}

func (w *world) start(r *run) {
	site, more := r.worker.site, w.rows[r.row].Extra()
	r.start = w.now
	r.work = w.saved[r.row]
	r.since = w.now.Add(site.transfer(more.InputBytes))
	r.startLag = w.lag
	r.goal = float64(w.rows[r.row].Runtime)
	if r.ending.outcome != model.Done {
		r.goal = r.work + r.ending.share*(r.goal-r.work)
	}
	if r.work > 0 {
		r.since = r.since.Add(more.CheckpointCost)
	}
	r.index = len(site.runs)
	site.runs = append(site.runs, r)
	w.use(site, r.cpus)

	from := model.Duration(r.work)
	r.record = len(w.result.Attempts)
	w.result.Attempts = append(w.result.Attempts, Attempt{Row: int32(r.row), Site: int32(site.index), CPUs: int32(r.cpus), Start: w.now, From: from, To: from})
	fate := &w.result.Fates[r.row]
	fate.Start = min(fate.Start, w.now)

	w.scheduleRun(r)
	w.scheduleProgress(r)
	w.from(site).reportStarted(core.Started{Attempt: r.id, At: w.now})
}

func (w *world) use(s *site, cpus int) {
	s.busy += cpus
	levels := &w.result.Usage[s.index]
	if last := len(*levels) - 1; last >= 0 && (*levels)[last].At == w.now {
		(*levels)[last].Count = s.busy
	} else {
		*levels = append(*levels, Level{w.now, s.busy})
	}
}

// left returns the exact milliseconds from since until a run has done its work, if nothing changes.
func (r *run) left() float64 { return max(0, (r.goal-r.work)/r.worker.site.pace()-r.startLag) }

// workEnds returns that moment on the clock, which has only whole milliseconds.
func (w *world) workEnds(r *run) model.Time {
	const rounding = 1e-6
	return r.since.Add(model.Millis(r.left() - rounding))
}

// countWork counts the work done until now.
func (w *world) countWork(r *run) {
	if r.paused() {
		return
	}
	if end := w.workEnds(r); w.now >= end {
		r.work, r.since = r.goal, end // only its output is still on the way
	} else if w.now > r.since {
		r.work, r.since = r.work+float64(w.now-r.since)*r.worker.site.pace(), w.now
	}
}

func (w *world) scheduleRun(r *run) {
	if r.paused() && !r.saving {
		return
	}
	at, lag := r.since, r.startLag
	if !r.saving {
		end := w.workEnds(r)
		at, lag = end.Add(r.worker.site.transfer(w.rows[r.row].Extra().OutputBytes)), float64(end-r.since)-r.left()
	}
	r.next = &r.first
	if r.first.run != nil {
		r.next = new(event)
	}
	*r.next = event{at: at, lag: lag, kind: runStepEnds, run: r}
	w.schedule(r.next)
}

func (w *world) save(r *run, suspend bool) {
	if r.next == nil {
		return
	}
	r.suspending = r.suspending || suspend
	if r.saving || !r.paused() && w.now >= w.workEnds(r) {
		return
	}
	w.countWork(r)
	if r.paused() {
		r.since = w.now
	}
	r.saving, r.since = true, r.since.Add(w.rows[r.row].Extra().CheckpointCost)
	w.scheduleRun(r)
}

// endRunStep lets a run complete its checkpoint, or else its work.
func (w *world) endRunStep(r *run) {
	outcome := r.ending.outcome
	if r.saving {
		record := &w.result.Attempts[r.record]
		r.saving = false
		record.Checkpoints++
		record.To = model.Duration(r.work)
		w.saved[r.row] = max(w.saved[r.row], math.Floor(r.work))
		w.from(r.worker.site).report(core.Saved{Attempt: r.id, Count: int(record.Checkpoints), Took: w.rows[r.row].Extra().CheckpointCost})
		if !r.suspending {
			w.scheduleRun(r)
			return
		}
		outcome = model.Moved
	}
	w.end(r, outcome)
	w.from(r.worker.site).reportEnded(core.Ended{Attempt: r.id, Start: r.start, End: w.now, Outcome: outcome})
}

// stop takes back an order that has not started. One that has is ended only by force.
func (w *world) stop(r *run, force bool) {
	switch {
	case r.next == nil:
		w.runs.put(r.id, nil)
		r.worker.orders = slices.DeleteFunc(r.worker.orders, func(other *run) bool { return other == r })
		w.reportEnded(core.Ended{Attempt: r.id, Start: model.Never, End: w.now, Outcome: model.Withdrawn})
	case force:
		w.end(r, model.Stopped)
		w.reportEnded(core.Ended{Attempt: r.id, Start: r.start, End: w.now, Outcome: model.Stopped})
	}
}

func (w *world) end(r *run, outcome model.Outcome) {
	w.countWork(r)
	site, record, fate := r.worker.site, &w.result.Attempts[r.record], &w.result.Fates[r.row]
	if outcome == model.Done && fate.Finish != model.Never {
		outcome = model.Stopped // a copy got there in the same instant
	}
	record.End, record.Outcome, record.Reached = w.now, outcome, model.Duration(r.work)
	if outcome == model.Done && site.silent {
		record.Outcome = model.Lost // until the core accepts its result
		w.unheard[r.id] = r
	} else if outcome == model.Done {
		w.recordDone(r)
	}

	last := site.runs[len(site.runs)-1]
	site.runs[r.index], last.index = last, r.index
	site.runs = site.runs[:len(site.runs)-1]
	if r.paused() {
		w.recordPause(r)
	} else {
		w.use(site, -r.cpus)
	}
	w.runs.put(r.id, nil)
	r.next = nil
}

func (w *world) recordDone(r *run) {
	record := &w.result.Attempts[r.record]
	record.Outcome, record.To = model.Done, record.Reached
	w.result.Fates[r.row].Finish = w.now
	delete(w.saved, r.row)
}

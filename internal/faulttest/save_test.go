package faulttest

import (
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// signal asks a run for a checkpoint.
func (r *runner) signal(run *run, leaving bool) {
	takes := r.upTo(3 * model.Second)
	r.after(takes, func() {
		switch {
		case run.outcome != model.Running:
		case !r.save(run, takes):
			r.report(run.attempt, core.Missed{Attempt: run.attempt, Miss: model.Miss{At: r.clock(), Why: "it ignores the signal"}, Waited: takes})
		case leaving:
			r.end(run, model.Moved)
		}
	})
}

// save keeps a run's work, and reports whether its program can do that.
func (r *runner) save(run *run, took model.Duration) bool {
	if p := r.programs[run.task.program]; p.Checkpoint == "" || p.deaf {
		return false
	}
	run.saves++
	r.saved[run.task] = max(r.saved[run.task], run.resumed+run.ranFor(r.now()).Times(r.speed))
	r.report(run.attempt, core.Saved{Attempt: run.attempt, Count: run.saves, Took: took, At: r.clock()})
	return true
}

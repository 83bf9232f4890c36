package sim

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// submitPipeline offers the steps of the next pipeline, under the earliest of their
// deadlines. If one of them cannot be replayed, none is.
func (r *Replay) submitPipeline() {
	first := r.submitted
	name := r.rows[first].Extra().Pipeline
	var steps []core.Submit
	var unusable string
	deadline := model.Never
	for r.submitted < len(r.rows) && r.rows[r.submitted].Extra().Pipeline == name {
		step := r.takeJob()
		steps = append(steps, step)
		unusable = cmp.Or(unusable, r.unusable(&step.Spec))
		deadline = min(deadline, step.Spec.Deadline)
	}
	if unusable != "" {
		for _, step := range steps {
			r.skipped[step.ID] = true
		}
		r.countSkipped(unusable, r.rows[first].ID, r.submitted-first)
		return
	}
	s := r.Result.Scenario
	whole := model.JobSpec{User: r.rows[first].User, Deadline: deadline, Late: s.Late, Confidence: s.Confidence, PreferCost: s.PreferCost}
	r.open += 1 + len(steps)
	r.world.report(core.SubmitPipeline{ID: steps[0].ID - 1, Spec: whole, Steps: steps})
}

// allDoneBy reports whether so many rows, from the first on, were done by a deadline.
func (r *Replay) allDoneBy(deadline model.Time, first, rows int) bool {
	return !slices.ContainsFunc(r.Result.Fates[first:first+rows], func(f Fate) bool { return f.Finish == model.Never || f.Finish > deadline })
}

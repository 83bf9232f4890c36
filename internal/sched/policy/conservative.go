package policy

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// Conservative is backfilling that delays nobody. A submission books its
// earliest slot, and after every completion each waiting job in turn moves up
// as far as it can with all others in place.
func Conservative(env *Env) Policy {
	history := forecast.NewHistory(env.Memory)
	c := newCalendar(env, predict.ByEstimate(history), earliestFinish)
	c.admit, c.repair = admitAll, compress
	return Policy{Planner: c, Observers: []Observer{history}, Checkpoints: Hourly}
}

func admitAll(c *calendar, job *model.Job) model.Verdict {
	c.book(job, c.place, model.Never)
	out := c.Outlook(job)
	out.Reason.Cause = model.NoPromises
	return model.Verdict{Outlook: out}
}

func compress(c *calendar) model.Time {
	if !c.freed {
		return model.Never
	}
	waiting := slices.Clone(c.byStart)
	slices.SortStableFunc(waiting, func(a, b *booking) int { return ByArrival(a.job, b.job) })
	for _, b := range waiting {
		// Lifting a booking helps only if there is room right before it.
		slides := b.start > c.release(b.job) && c.line(b.site).FreeAt(b.start-1).Covers(b.job.Needs)
		if !slides && earliestFinish(c, b.job, b.tasks, b.end-1).site == nil {
			continue
		}
		c.lift(b)
		if sooner := earliestFinish(c, b.job, b.tasks, b.end-1); sooner.site != nil {
			b = &sooner
		}
		c.add(b)
	}
	return model.Never
}

package queue

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/calendar"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// Conservative is backfilling that delays nobody. A submission books its
// earliest slot, and after every completion each waiting job in turn moves up
// as far as it can with all others in place.
func Conservative(env *policy.Env) policy.Policy {
	history := forecast.NewHistory(env.Memory)
	c := calendar.New(env, predict.ByEstimate(history), calendar.EarliestFinish)
	c.Admit, c.Repair = admitAll, compress
	return policy.Policy{Planner: c, Observers: []policy.Observer{history}, Checkpoints: policy.Hourly}
}

func admitAll(c *calendar.Calendar, job *model.Job) model.Verdict {
	c.Book(job, c.Place, model.Never)
	out := c.Outlook(job)
	out.Reason.Cause = model.NoPromises
	return model.Verdict{Outlook: out}
}

// compress moves each waiting job up as far as it can go, in order of submission.
func compress(c *calendar.Calendar) model.Time {
	if !c.CapacityFreed {
		return model.Never
	}
	waiting := slices.Clone(c.ByStart)
	slices.SortStableFunc(waiting, func(a, b *calendar.Booking) int { return policy.ByArrival(a.Job, b.Job) })
	for _, b := range waiting {
		// Removing a booking helps only if there is room right before it.
		slides := b.Start > c.EarliestStart(b.Job) && c.Timeline(b.Site).FreeAt(b.Start-1).Covers(b.Job.Needs)
		if !slides && calendar.EarliestFinish(c, b.Job, b.Tasks, b.End-1).Site == nil {
			continue
		}
		c.Remove(b)
		if sooner := calendar.EarliestFinish(c, b.Job, b.Tasks, b.End-1); sooner.Site != nil {
			b = &sooner
		}
		c.Add(b)
	}
	return model.Never
}

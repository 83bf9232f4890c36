package core

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Drill suspends a running attempt, and has its task resume at the site that
// DrillSite names. Unlike a move, that binds it for one start, and is not stored.
type Drill struct{ Attempt model.AttemptID }

// SaveNow has a running attempt save without waiting for its interval.
type SaveNow struct{ Attempt model.AttemptID }

// DrillSite returns where a drill would resume an attempt.
func (c *Core) DrillSite(a *model.Attempt) *model.Site { return c.policy.DrillSite(a) }

func (in Drill) apply(c *Core) {
	if a := c.attempts[in.Attempt]; a != nil && a.Job.Checkpoints && a.Started() && a.Intent == "" {
		setDestination(a.Job, a.Task.Number, c.DrillSite(a))
		c.suspend(a)
	}
}

// endDrill takes back the destination that a drill gave an attempt's task, if it did.
func (c *Core) endDrill(a *model.Attempt) {
	if job, task := a.Job, a.Task.Number; job.Destinations[task] != nil {
		setDestination(job, task, c.sites[job.MovedTo[task]])
	}
}

func (in SaveNow) apply(c *Core) {
	if a := c.attempts[in.Attempt]; a != nil && a.Job.Checkpoints && a.Started() && !a.Saving {
		c.save(a)
	}
}

package core

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Silence is not death. What ran at a silent site is written off only after its
// LostAfter, or when a promise cannot wait that long, and a task that is to run
// once is not written off at all unless its user stops it.

// giveUp lets go of a worker at a site that is down. One that may be running a
// task that is to run once is kept for that task, until it answers or is gone.
func (c *Core) giveUp(w *model.Worker) {
	awaited := func(a *model.Attempt) bool { return a.Job.Once && a.Intent != model.ToStop }
	if !slices.ContainsFunc(w.Attempts, awaited) {
		c.writeOff(w)
		return
	}
	for _, a := range slices.Clone(w.Attempts) {
		if !awaited(a) && !a.Outcome.Ended() {
			c.order(Stop, a) // for when the site is back
			c.abandon(a)
		}
	}
}

// giveUpStopped ends the wait for attempts at a site that is down, once their user has stopped them.
func (c *Core) giveUpStopped(job *model.Job) {
	for _, a := range slices.Clone(job.Attempts) {
		if a.Site().State == model.SiteDown && !a.Outcome.Ended() {
			c.giveUp(a.Worker)
		}
	}
}

// guardPromises sets a timer for each attempt at a site that has just fallen
// silent, if its job's promise could not wait out the site's LostAfter.
func (c *Core) guardPromises(site *model.Site) {
	for _, a := range site.Holders {
		if last := c.lastRerun(a); last < site.Since.Add(site.LostAfter) {
			c.setTimer(timer{at: last, kind: rerunDue, attempt: a})
		}
	}
}

// lastRerun returns when a started attempt's task must begin again elsewhere to
// keep its promise. It is Never if there is none, or no rerun would keep it.
func (c *Core) lastRerun(a *model.Attempt) model.Time {
	job, needs := a.Job, model.Forever
	if !job.Standing.Promised() || job.Once || !a.Started() || len(a.Task.Attempts) > 1 {
		return model.Never
	}
	for _, site := range c.env.Sites {
		if site.Up() && job.MayUse(site) {
			needs = min(needs, c.untilRoom(site, job)+site.QueueWait()+lengthAt(site, a))
		}
	}
	if c.env.Now.Add(needs) > job.DeadlineOwner().Deadline {
		return model.Never
	}
	// A wider margin would have a long task thrown away at the first missed heartbeats.
	return job.Deadline.Add(-needs - min(needs.Times(chanceMargin-1), a.Site().LostAfter))
}

// rerun writes an unknown attempt off early. Its site may yet be well, so it is not blamed.
func (c *Core) rerun(a *model.Attempt) {
	if c.lastRerun(a) == model.Never {
		return
	}
	c.order(Stop, a)
	a.Exit.Message = "its site was silent, and its promise could not wait"
	c.finish(a, model.Lost, c.env.Now, false)
}

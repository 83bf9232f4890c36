package core

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A queue's own estimates of a start are too weak to plan by. So an allocation
// that has waited longer than expected is taken to need as long again, and its
// tasks are taken back once they would end sooner elsewhere, or when it is their
// last chance to meet their deadline there.
const (
	leastPatience = 10 * model.Second
	waitGrowth    = 1.5 // from one review to the next
	chanceMargin  = 1.5 // times what the tasks need elsewhere
)

// awaitStart has an allocation reviewed once it is overdue.
func (c *Core) awaitStart(w *model.Worker) {
	c.setTimer(timer{at: max(w.Asked.Add(w.Site.QueueWait()), c.env.Now.Add(leastPatience)), kind: startOverdue, worker: w})
}

// review learns from a wait that is still going on, so that outlooks and
// placement follow a queue that has slowed. It counts the wait up to when it
// was due, since the daemon may have slept through the allocation's whole life.
func (c *Core) review(w *model.Worker, due model.Time) {
	site, waited := w.Site, due.Sub(w.Asked)
	if expected := waited.Times(waitGrowth); site.Up() && expected > site.QueueWait() {
		learned := &c.record(site).QueueWait
		learned.Value, learned.Samples = float64(expected), max(learned.Samples, 1)
	}
	if !slices.Contains(c.overdue, w) {
		c.overdue = append(c.overdue, w)
	}
	next := c.env.Now.Add(max(waited.Times(waitGrowth-1), leastPatience))
	if last, _ := c.lastChance(w); last > c.env.Now {
		next = min(next, last)
	}
	c.setTimer(timer{at: next, kind: startOverdue, worker: w})
	c.replan()
}

// losePatience gives up a silent site. But if all it holds is places in its queue,
// for tasks that can run nowhere else, those are kept: they may have taken days to earn.
func (c *Core) losePatience(site *model.Site) {
	giveUp := len(site.Holders) == 0 || slices.ContainsFunc(site.Holders, func(a *model.Attempt) bool { return !queued(a.Worker) || c.canRunBeside(a.Job, site.Name) })
	if giveUp && !slices.Contains(c.offline, site.Name) {
		c.setState(site, model.SiteDown)
		return
	}
	c.setTimer(timer{at: c.env.Now.Add(max(site.LostAfter, leastPatience)), kind: patienceEnds, site: site})
}

// revocable reports whether an allocation's orders can be taken back without a
// runner's word. It may have started just now, which is too great a risk for a task that is to run once.
func revocable(w *model.Worker) bool {
	return queued(w) && !slices.ContainsFunc(w.Attempts, func(a *model.Attempt) bool { return a.Job.Once })
}

// takeBackOverdue gives up the allocations whose tasks are better off
// elsewhere, in room that the planner has left. It reports whether there were any.
func (c *Core) takeBackOverdue() (taken bool) {
	c.overdue = slices.DeleteFunc(c.overdue, func(w *model.Worker) bool { return !revocable(w) || unwanted(w) })
	for _, w := range c.overdue {
		job := w.Attempts[0].Job
		if last, needs := c.lastChance(w); last <= c.env.Now {
			if !slices.ContainsFunc(job.Attempts, func(a *model.Attempt) bool { return a.Site() == w.Site && a.Started() }) {
				job.SlowQueue = w.Site // or the planner would try the queue again
				c.setTimer(timer{at: c.env.Now.Add(needs), kind: shunEnds, job: job})
			}
		} else if taken || !c.soonerElsewhere(w) { // the same room must not count twice
			continue
		}
		taken = true
		c.writeOff(w)
	}
	return taken
}

// soonerElsewhere reports whether a queued allocation's tasks would end sooner in room that is free now.
func (c *Core) soonerElsewhere(w *model.Worker) bool {
	a := w.Attempts[0]
	here := c.env.Now.Sub(w.Asked) + a.Length
	return slices.ContainsFunc(c.env.Sites, func(site *model.Site) bool {
		if !hasRoom(site, a.Job) {
			return false
		}
		free, wait := site.Free, site.QueueWait()
		if site.Batch != nil {
			if running := c.runningFor(a.Job, site, lengthAt(site, a)); running != nil {
				free, wait = running.Free, 0
			} else if site == w.Site {
				return false
			}
		}
		return wait+inWaves(len(w.Attempts), free, site, a) < here
	})
}

// lastChance returns when a queued allocation's job must go to another site to
// meet its deadline, and how long it needs there. It is Never if no site could do that.
func (c *Core) lastChance(w *model.Worker) (last model.Time, needs model.Duration) {
	if len(w.Attempts) == 0 || w.Attempts[0].Job.Deadline == model.Never {
		return model.Never, 0
	}
	a := w.Attempts[0]
	job, tasks := a.Job, a.Job.Waiting()
	for _, other := range job.Attempts {
		if queued(other.Worker) {
			tasks++
		}
	}
	needs = model.Forever
	for _, site := range c.env.Sites {
		if site != w.Site && site.Up() && job.MayUse(site) {
			needs = min(needs, c.untilRoom(site, job)+site.QueueWait()+inWaves(tasks, site.Capacity, site, a))
		}
	}
	if c.env.Now.Add(needs) > job.DeadlineOwner().Deadline {
		return model.Never, 0
	}
	return job.Deadline.Add(-needs.Times(chanceMargin) - leastPatience), needs
}

// untilRoom returns how long it takes until a site's attempts leave room for one of the job's tasks.
func (c *Core) untilRoom(site *model.Site, job *model.Job) (wait model.Duration) {
	free := site.Free
	for _, a := range slices.SortedStableFunc(slices.Values(site.Holders), func(a, b *model.Attempt) int { return cmp.Compare(a.Due(), b.Due()) }) {
		if free.Covers(job.Needs) {
			break
		}
		free, wait = free.Plus(a.Job.Needs), max(a.Due().Sub(c.env.Now), 0)
	}
	return wait
}

// lengthAt returns how long an attempt would take at another site.
func lengthAt(site *model.Site, a *model.Attempt) model.Duration {
	return a.Length.Times(a.Job.PaceAt(a.Site()) / a.Job.PaceAt(site))
}

// inWaves returns how long so many tasks like an attempt's take in some room at a site.
func inWaves(tasks int, room model.Resources, site *model.Site, like *model.Attempt) model.Duration {
	lanes := max(room.Holds(like.Job.Needs), 1)
	return lengthAt(site, like).Times(float64((tasks + lanes - 1) / lanes))
}

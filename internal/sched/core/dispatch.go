package core

import (
	"slices"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// dispatcher is what the core lets a planner do.
type dispatcher struct{ *Core }

func (c dispatcher) Start(job *model.Job, site *model.Site, length model.Duration) *model.Attempt {
	if !job.Ready(c.env.Now) || !site.HasRoomFor(job) {
		return nil
	}
	a := orderedAhead(job, site)
	if a == nil {
		a = c.orderNext(job, site, length)
	}
	if a == nil {
		return nil
	}
	c.seat(a)
	c.touch(a.Worker).chosen = a
	return a
}

// orderNext orders an attempt of the job's next task at a site, or returns nil if no worker has room.
func (c *Core) orderNext(job *model.Job, site *model.Site, length model.Duration) *model.Attempt {
	if index := suspectFor(job, site); index >= 0 {
		return c.isolate(job, index, site, length)
	}
	worker := c.workerFor(job, site, length)
	if worker == nil {
		return nil
	}
	return c.newAttempt(job, draw(job, worker), worker, length)
}

func (c dispatcher) Backup(of *model.Attempt, site *model.Site, length model.Duration) *model.Attempt {
	if !of.Job.Backups || of.Outcome.Ended() || of.Intent != "" || isSuspect(of.Task) || !site.HasRoomFor(of.Job) {
		return nil
	}
	worker := c.workerFor(of.Job, site, length)
	if worker == nil {
		return nil
	}
	a := c.newAttempt(of.Job, of.Task, worker, length)
	c.seat(a)
	return a
}

func (c dispatcher) Suspend(a *model.Attempt) { c.suspend(a) }

// newAttempt orders an attempt, which holds no capacity until it is seated.
func (c *Core) newAttempt(job *model.Job, task *model.Task, worker *model.Worker, length model.Duration) *model.Attempt {
	c.lastAttempt++
	task.Tries++
	a := &model.Attempt{
		ID: c.lastAttempt, Job: job, Task: task, Worker: worker, Try: task.Tries, Outcome: model.Ordered,
		Placed: c.env.Now, Start: model.Never, End: model.Never, Length: length, From: task.Saved,
	}
	task.State, task.CutShort = model.TaskActive, false
	job.Attempts = append(job.Attempts, a)
	if worker.LastAttempt == 0 {
		worker.FirstAttempt = a.ID
	}
	c.track(a)
	c.settle(job)
	c.emitAttempt(model.AttemptOrdered, a)
	c.order(Start, a)
	if site := worker.Site; site.Probing {
		c.putOffProbe(site, &site.Record.Health)
	}
	return a
}

func (c *Core) track(a *model.Attempt) {
	a.NextSave = model.Never
	c.attempts[a.ID] = a
	a.Task.Attempts = append(a.Task.Attempts, a)
	a.Worker.Attempts = with(a.Worker.Attempts, a)
	a.Worker.LastAttempt = a.ID
}

func (c *Core) seat(a *model.Attempt) {
	site := a.Site()
	a.HoldsCapacity = true
	a.Worker.Free = a.Worker.Free.Minus(a.Job.Needs)
	site.Free = site.Free.Minus(a.Job.Needs)
	site.Holders = with(site.Holders, a)
	c.emitAttempt(model.AttemptGotCapacity, a)
}

// untrack undoes track and seat. Seated stays set, to tell observers that capacity came free.
func (c *Core) untrack(a *model.Attempt) {
	delete(c.attempts, a.ID)
	a.Job.Attempts = without(a.Job.Attempts, a)
	a.Task.Attempts = without(a.Task.Attempts, a)
	a.Worker.Attempts = without(a.Worker.Attempts, a)
	if site := a.Site(); a.HoldsCapacity {
		a.Worker.Free = a.Worker.Free.Plus(a.Job.Needs)
		site.Free = site.Free.Plus(a.Job.Needs)
		site.Holders = without(site.Holders, a)
	}
	c.touch(a.Worker)
}

// with and without keep a list of attempts in order of id.
func with(list []*model.Attempt, a *model.Attempt) []*model.Attempt {
	if len(list) == 0 || list[len(list)-1].ID < a.ID {
		return append(list, a)
	}
	return slices.Insert(list, place(list, a), a)
}

func without(list []*model.Attempt, a *model.Attempt) []*model.Attempt {
	i := place(list, a)
	return slices.Delete(list, i, i+1)
}

func place(list []*model.Attempt, a *model.Attempt) int {
	return sort.Search(len(list), func(i int) bool { return list[i].ID >= a.ID })
}

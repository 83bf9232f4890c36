package core

import (
	"cmp"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func (in Started) apply(c *Core) {
	a := c.attempts[in.Attempt]
	if a == nil || a.Started() {
		return
	}
	c.begin(a, in.At, in.Stocked)
	c.settle(a.Job)
	c.emitAttempt(model.AttemptStarted, a)
	c.paceSaves(a, a.Start.Add(a.Paused))
	c.sendOn(a) // it may have started before its order could be taken back
	if !a.HoldsCapacity {
		c.touch(a.Worker)
	}
}

func (c *Core) begin(a *model.Attempt, at model.Time, stocked bool) {
	job, site := a.Job, a.Site()
	a.Start, a.Outcome, a.Paused = at, model.Running, site.Transfer(job.InputBytes)
	if stocked {
		a.Paused = 0
	}
	if a.From > 0 {
		a.Paused += job.CheckpointCost
	}
	if a.Intent == model.ToWithdraw {
		a.Intent = ""
	}
	c.endDrill(a)
	a.FreeCPU.Add(site.FreeCPU())
	job.Started = min(job.Started, at)
}

func (in Progressed) apply(c *Core) {
	if a := c.attempts[in.Attempt]; a != nil && in.Share >= 0 {
		a.Progress = min(in.Share, 1)
	}
}

// stop has an attempt ended, or never started.
func (c *Core) stop(a *model.Attempt) {
	if a.Intent != model.ToStop {
		a.Intent = model.ToStop
		c.emitAttempt(model.AttemptChanged, a)
		c.order(Stop, a)
		if a.Worker.Queued() {
			c.touch(a.Worker)
		}
	}
}

func (in Ended) apply(c *Core) {
	a := c.attempts[in.Attempt]
	if a == nil {
		return
	}
	if !a.Started() && in.Outcome != model.Withdrawn {
		c.begin(a, min(in.Start, in.End), in.Stocked)
	}
	if a.Exit = in.Exit; in.Outcome == model.Done {
		a.Paused += in.delivery(a)
	}
	if in.Expired {
		in.Outcome = c.expire(a, in.End)
	}
	if in.Crash != "" && in.Outcome == model.Lost {
		in.Outcome = judgeCrash(a, in.Crash)
	}
	if in.Final && in.Outcome == model.Failed {
		a.Task.Fails = max(a.Task.Fails, a.Job.Retries) // so that this failure is its last
	}
	c.finish(a, in.Outcome, in.End, !in.Expired && !in.Final)
}

// delivery returns how long a success's outputs took to come home. Their size,
// where it was measured, stands for that of the job's other tasks.
func (in Ended) delivery(a *model.Attempt) model.Duration {
	if !in.Stocked {
		return a.Site().Transfer(a.Job.OutputBytes)
	}
	a.Job.OutputBytes = (3*cmp.Or(a.Job.OutputBytes, in.Brought) + in.Brought) / 4
	return in.Copied
}

// abandon ends an attempt whose worker is gone.
func (c *Core) abandon(a *model.Attempt) {
	if a.Started() {
		c.finish(a, model.Lost, c.env.Now, true)
	} else {
		c.finish(a, model.Withdrawn, c.env.Now, false)
	}
}

// finish ends an attempt, and draws the consequences for its site, task and job.
func (c *Core) finish(a *model.Attempt, outcome model.Outcome, at model.Time, blameSite bool) {
	job, task := a.Job, a.Task
	if outcome == model.Done && task.State == model.TaskDone {
		outcome = model.Stopped // only the first result counts
	}
	a.Outcome, a.End = outcome, at
	spaceSaves(a)
	c.untrack(a)
	doubted := job.DoubtsAnyPlace() // this end may open such a place again
	revived := false

	switch outcome {
	case model.Done:
		task.State = model.TaskDone
		job.Done++
		c.creditSuccess(a)
		c.setOwed(job, task, false)
		c.weighSuccess(a)
		trust(a)
		revived = c.dropPresumption(job)
	case model.Failed:
		task.Presumed = false
		excused := blameSite && c.excuse(a)
		c.setOwed(job, task, excused)
		if !excused {
			task.Fails++
		}
	case model.Lost:
		if a.Blamed = blameSite; a.Blamed {
			c.record(a.Site()).Failures++
		}
	case model.Stopped:
		if job.Ending == model.JobDropped {
			c.countDeadline(a)
		}
	case model.Withdrawn:
		if task.Tries == a.Try {
			task.Tries--
		}
	default:
	}
	if outcome != model.Withdrawn {
		job.Finished = max(job.Finished, at)
		job.Recent.Add(float64(at.Sub(a.Start)))
	}
	waitsAgain := task.State == model.TaskActive && len(task.Attempts) == 0 && requeue(job, task)
	if task.State == model.TaskFailed {
		c.setOwed(job, task, false) // a copy of it may have been let off
	}
	if waitsAgain {
		c.corner(job) // it may have outgrown a time limit
		c.setOwed(job, task, task.OwedRerun)
	}
	c.emitAttempt(model.AttemptEnded, a)

	if task.State == model.TaskDone {
		for _, twin := range task.Attempts {
			c.stop(twin)
		}
	}
	if task.State == model.TaskFailed && job.MaxFails > 0 && job.Failed >= job.MaxFails {
		c.end(job, model.JobFailed)
	}
	if waitsAgain || revived || doubted {
		c.offer(job)
	}
	c.replan()
	c.settle(job)
}

// requeue decides the fate of an unfinished task that has no attempt left, and
// reports whether it waits for another.
func requeue(job *model.Job, task *model.Task) bool {
	switch {
	case task.Fails > job.Retries:
		task.State = model.TaskFailed
		job.Failed++
		if task.Presumed {
			job.Presumed = append(job.Presumed, task)
		}
	case job.Ending != "":
		task.State = model.TaskCancelled
	default:
		enqueue(job, task)
	}
	return task.State == model.TaskWaiting
}

// enqueue has a task wait for another attempt.
func enqueue(job *model.Job, task *model.Task) {
	task.State = model.TaskWaiting
	job.Requeued = append(job.Requeued, task)
	if isSuspect(task) {
		job.Suspects++
	}
}

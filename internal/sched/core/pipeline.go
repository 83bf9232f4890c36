package core

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// SubmitPipeline offers steps under one deadline, to be taken all or none. Each
// has passed Check, and follows those it comes after. Of Spec, the deadline, the
// late rule and the terms of the promise count. The answer is a JobAccepted or
// JobRefused event for ID.
type SubmitPipeline struct {
	ID    model.JobID
	Spec  model.JobSpec
	Steps []Submit
}

// RetryPipeline carries on with a pipeline. Job is as stored, and Steps are
// those that have something to retry, in order of id.
type RetryPipeline struct {
	Job   *model.Job
	Steps []Retry
}

func (in SubmitPipeline) apply(c *Core) { c.arrivals = append(c.arrivals, c.newPipeline(in)) }

// QuotePipeline returns a pipeline as it would be taken, with its verdict, and changes nothing.
func (c *Core) QuotePipeline(now model.Time, in SubmitPipeline) *model.Job {
	c.env.Now = now
	whole := c.newPipeline(in)
	c.judgePipeline(whole)
	return whole
}

func (c *Core) newPipeline(in SubmitPipeline) *model.Job {
	whole := c.newJob(in.ID, in.Spec)
	whole.Steps, whole.Tasks = len(in.Steps), 0
	for _, s := range in.Steps {
		// A step that misses its own deadline may still be in time for the whole's.
		s.Spec.Pipeline, s.Spec.Late, s.Spec.RequirePromise = whole.ID, model.LateRun, false
		s.Spec.Deadline, s.Spec.Confidence = whole.Deadline, whole.Confidence
		step := c.newJob(s.ID, s.Spec)
		step.PipelineJob, whole.StepJobs, whole.Tasks = whole, append(whole.StepJobs, step), whole.Tasks+step.Tasks
	}
	whole.Drawn = whole.Tasks // so that it never waits for a site itself
	return whole
}

// judgePipeline gives a new pipeline its verdict, and its steps their deadlines.
func (c *Core) judgePipeline(whole *model.Job) {
	fellows := make(map[model.JobID]*model.Job, whole.Steps)
	for _, step := range whole.StepJobs {
		c.findParents(step)
		for _, id := range step.After {
			if parent := fellows[id]; parent != nil {
				step.Parents = append(step.Parents, parent)
			}
		}
		fellows[step.ID] = step
		c.relentFor(step)
	}
	ruling := c.policy.Pipelines.Rule(whole)
	whole.Verdict, whole.Standing = ruling.Verdict, ruling.Standing
	whole.Verdict.Rejected = whole.RequirePromise && !whole.Verdict.Promised
	for i, step := range whole.StepJobs {
		step.Deadline, step.Standing, step.Verdict = ruling.Deadlines[i], ruling.Standing, whole.Verdict
	}
}

func (c *Core) admitPipeline(whole *model.Job) {
	if c.judgePipeline(whole); whole.Verdict.Rejected {
		c.refuse(whole)
		return
	}
	c.hold(whole, model.JobAccepted)
	for _, step := range whole.StepJobs {
		c.takeIn(step, model.JobRestored) // the planner has not quoted it, and takes it as it stands
	}
}

// join ties a step that is restored or retried to its pipeline.
func (c *Core) join(step *model.Job) {
	if whole := c.jobs[step.Pipeline]; whole != nil && step.PipelineJob == nil {
		step.PipelineJob, whole.StepJobs = whole, append(whole.StepJobs, step)
	}
}

// follow keeps a pipeline up to date with an event of one of its steps.
func (c *Core) follow(whole *model.Job, event model.Event) {
	switch step := event.Job; {
	case event.Kind == model.JobEnded:
		whole.Done, whole.Failed = whole.Done+step.Done, whole.Failed+step.Failed
		whole.Finished = max(whole.Finished, step.Finished)
		fallthrough
	case event.Attempt != nil:
		if whole.Started = min(whole.Started, step.Started); whole.Started != model.Never {
			whole.State = model.JobRunning
		}
		c.emit(model.Event{Kind: model.StepChanged, Job: whole})
	}
}

// endSteps goes from the last step to the first, so that each takes the
// pipeline's state before the end of another cancels it.
func (c *Core) endSteps(whole *model.Job) {
	state := whole.Ending // which is cleared as the last step ends
	for _, step := range slices.Backward(whole.StepJobs) {
		c.end(step, state)
	}
}

// stepsOpen reports whether a pipeline has an unfinished step. It lets go of
// ended ones as it looks, so that asking at the end of each costs little.
func stepsOpen(whole *model.Job) bool {
	for len(whole.StepJobs) > 0 && whole.StepJobs[0].State.Over() {
		whole.StepJobs = whole.StepJobs[1:]
	}
	return len(whole.StepJobs) > 0
}

// amendPipeline hands a change on to the unfinished steps.
func (c *Core) amendPipeline(whole *model.Job, in Amend) {
	if in.NotBefore != nil || in.Takes != nil {
		for _, step := range whole.OpenSteps() {
			Amend{Job: step.ID, NotBefore: in.NotBefore, Takes: in.Takes}.apply(c)
		}
	}
	c.rejudgePipeline(whole)
}

// rejudgePipeline carries the deadline back anew. The verdict stays.
func (c *Core) rejudgePipeline(whole *model.Job) {
	ruling := c.policy.Pipelines.Rule(whole)
	whole.Standing = ruling.Standing
	for i, step := range whole.OpenSteps() {
		step.Deadline, step.Standing = ruling.Deadlines[i], ruling.Standing
		c.emit(model.Event{Kind: model.JobChanged, Job: step})
		c.offer(step)
	}
}

func (in RetryPipeline) apply(c *Core) {
	whole, held := c.jobs[in.Job.ID]
	switch {
	case !held:
		whole = in.Job
		c.reopen(whole)
		c.hold(whole, model.JobChanged)
	case whole.Ending != "":
		return
	}
	for _, retry := range in.Steps {
		if step := retry.Job; c.jobs[step.ID] == nil {
			whole.Done, whole.Failed = whole.Done-step.Done, whole.Failed-step.Failed
		}
		retry.apply(c)
	}
	slices.SortStableFunc(whole.StepJobs, policy.ByArrival)
	c.rejudgePipeline(whole)
	c.emit(model.Event{Kind: model.JobChanged, Job: whole})
	c.settle(whole)
}

// nextStep returns the first of a pipeline's steps that has tasks to start and
// waits for no other step, or the job itself if there is none.
func nextStep(job *model.Job) *model.Job {
	for _, step := range job.StepJobs {
		if step.Waiting() > 0 && !slices.ContainsFunc(step.Parents, func(parent *model.Job) bool { return parent.PipelineJob == job }) {
			return step
		}
	}
	return job
}

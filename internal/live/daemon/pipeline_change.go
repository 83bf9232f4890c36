package daemon

import (
	"cmp"
	"context"
	"fmt"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// retryPipeline carries on with all that is not done of the pipeline that a job is, or is a step of.
func (d *Daemon) retryPipeline(ctx context.Context, job store.Job, rerun Rerun) error {
	whole, err := query.Find(ctx, d.store, spec.Ref{ID: cmp.Or(job.Pipeline, job.ID)})
	if err != nil {
		return err
	}
	steps, err := d.store.Steps(ctx, whole.Job, 0)
	switch {
	case err != nil:
		return err
	case len(steps) < whole.Steps:
		return refuse(ErrConflict, "some steps of pipeline %d are no longer kept; submit its file again", whole.ID)
	case whole.Ending != "":
		return refuse(ErrConflict, "pipeline %d is still stopping; retry it once it has ended", whole.ID)
	}
	in := core.RetryPipeline{Job: whole.Job}
	var open []openStep
	for _, step := range steps {
		if step.State == model.JobDone {
			continue
		}
		found, err := d.readOpenStep(ctx, step)
		if err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
		open = append(open, found)
		if found.needsRetry() {
			in.Steps = append(in.Steps, core.Retry{Job: step.Job, Tasks: found.abandoned})
		}
	}
	if len(in.Steps) == 0 {
		return refuse(ErrConflict, "nothing to retry: pipeline %d is %s, and none of its tasks has failed", whole.ID, whole.State)
	}
	env, err := d.envForRetry(whole.ID, rerun)
	if err != nil {
		return err
	}
	for _, step := range open {
		if err := checkRetryPlaceholders(step.Job, step.sweep, env.withVars(step.vars), rerun); err != nil {
			return fmt.Errorf("%s: %w", step.Name, err)
		}
	}
	for _, retry := range in.Steps {
		if err := d.readyCheckpoints(retry, rerun.StartOver); err != nil {
			return err
		}
	}
	if err := d.envs.save(whole.ID, env); err != nil {
		return err
	}
	d.holdAgain(whole, spec.Sweep{}, env)
	for _, step := range open {
		d.holdAgain(step.Job, step.sweep, env.withVars(step.vars))
	}
	d.step(in)
	return nil
}

// openStep is a step that is not done, with all that its pipeline's retry needs of it.
type openStep struct {
	store.Job
	abandoned []*model.Task
	sweep     spec.Sweep
	vars      []string
}

func (s openStep) needsRetry() bool { return len(s.abandoned) > 0 || s.State.Over() }

func (d *Daemon) readOpenStep(ctx context.Context, job store.Job) (step openStep, err error) {
	step.Job = job
	if job.Ending != "" {
		return step, refuse(ErrConflict, "it is still stopping; retry once it has ended")
	}
	if step.abandoned, err = d.store.AbandonedTasks(ctx, job.ID); err != nil {
		return step, err
	}
	if step.needsRetry() {
		if err := cmp.Or(d.checkRunnable(&job.JobSpec), d.checkParents(ctx, &job.JobSpec)); err != nil {
			return step, err
		}
	}
	if step.sweep, err = d.store.Sweep(ctx, job.ID); err != nil {
		return step, err
	}
	step.vars, err = d.store.StepVars(ctx, job.ID)
	return step, err
}

// checkStepAmendment keeps a step's deadline in its pipeline's hands.
func checkStepAmendment(job store.Job, a Amendment) error {
	if job.Pipeline != 0 && a.Deadline != nil {
		return refuse(ErrBadInput, "job %d is a step, and its deadline follows from its pipeline's; use `duly set %d --by`", job.ID, job.Pipeline)
	}
	return nil
}

package daemon

import (
	"context"
	"errors"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Submit queues a job or a pipeline, and returns once it is durable. Rejection is
// not an error. token names who submits it, and is empty for the daemon's owner.
func (d *Daemon) Submit(ctx context.Context, job spec.Job, token string) (submit.Receipt, error) {
	prepared, err := submit.Prepare(job, token)
	if err != nil {
		return submit.Receipt{}, err
	}
	return d.offer(ctx, prepared.Mode(), func() (submit.Decision, error) { return d.submitter.Submit(ctx, prepared) })
}

// offer has the loop decide on a submission, and answers once that is durable.
func (d *Daemon) offer(ctx context.Context, mode loop.Mode, decide func() (submit.Decision, error)) (submit.Receipt, error) {
	return patiently(ctx, func() (submit.Receipt, error) {
		var decision submit.Decision
		return loop.Change(ctx, d, mode,
			func() (err error) {
				decision, err = decide()
				return err
			},
			func() (submit.Receipt, error) { return decision.Receipt(d.Queries) })
	})
}

// Retry runs a job's failed and cancelled tasks again. token is as in Submit.
func (d *Daemon) Retry(ctx context.Context, ref spec.Ref, retry spec.Retry, token string) (query.Job, error) {
	prepared, err := submit.PrepareRetry(retry, token)
	if err != nil {
		return query.Job{}, err
	}
	return d.change(ctx, ref, func(job store.Job) error { return d.submitter.Retry(ctx, job, prepared) })
}

// submitJobs implements submit.Jobs.
type submitJobs struct{ *Daemon }

func (d submitJobs) Hold(id model.JobID, submission store.Submission, sweep spec.Sweep, env environ.Environment) {
	d.hold(id, submission, sweep, env)
}

func (d submitJobs) Held(id model.JobID) (string, spec.Sweep) {
	if job := d.jobs[id]; job != nil {
		return job.Name, job.sweep
	}
	return "", spec.Sweep{}
}

func (d submitJobs) ReadyCheckpoints(retry core.Retry, startOver bool) error {
	return d.readyCheckpoints(retry, startOver)
}

// submitSites implements submit.Sites.
type submitSites struct{ *Daemon }

func (d submitSites) Problem() error                      { return d.setup.problem }
func (d submitSites) Confidence() float64                 { return d.setup.settings.Confidence }
func (d submitSites) Connecting(job *model.JobSpec) error { return d.unmet(job) }

// CheckRunnable refuses a job that the sites could never run, and any job while
// it is unclear what the sites are.
func (d submitSites) CheckRunnable(job *model.JobSpec) error {
	if d.setup.problem != nil {
		return d.setup.problem
	}
	if err := d.core.Check(job); err != nil {
		unknown := d.unknownSites(job)
		if unknown != nil && len(job.Sites) == 1 {
			return badInput(unknown) // To ask for less would not help.
		}
		return badInput(errors.Join(unknown, err))
	}
	return nil
}

// LeftOut explains the sites that a job cannot use. Of one that has never answered, that is all that is known.
func (d submitSites) LeftOut(job *model.JobSpec) []model.Exclusion {
	left := d.core.LeftOut(job)
	for i, out := range left {
		if c := d.setup.sites[out.Site].contact; c != nil && c.Has.CPUs == 0 {
			left[i].Why = "has not yet said what it has"
		}
	}
	return left
}

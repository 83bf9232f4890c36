package daemon

import (
	"cmp"
	"context"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// liveJob is what the daemon holds of an unfinished job, beside the core's part.
type liveJob struct {
	store.Submission
	sweep spec.Sweep
	env   environ.Environment
}

func (d *Daemon) hold(id model.JobID, submission store.Submission, sweep spec.Sweep, env environ.Environment) {
	d.jobs[id] = &liveJob{Submission: submission, sweep: sweep, env: env}
}

// releaseEnded lets go of the jobs that committed events have ended.
func (d *Daemon) releaseEnded(events []model.Event) {
	for _, event := range events {
		if event.Job == nil || event.Kind == model.JobRefused || !event.Job.State.Over() {
			continue
		}
		id := event.Job.ID
		job := d.jobs[id]
		if job == nil {
			continue
		}
		// A job that is not done may yet be retried. The store is read only for a job with a command of its own.
		if event.Job.State == model.JobDone && (!notice.IsOwnCommand(job.Notify) || !d.notices.NeedsEnv(context.Background(), id)) {
			d.eraseEnv(id)
		}
		delete(d.jobs, id)
	}
}

func (d *Daemon) eraseEnv(id model.JobID) {
	if err := d.envs.Erase(id); err != nil {
		d.config.Log.Error("cannot erase an environment; the next daemon will try again", "job", id, "error", err)
	}
}

// loadEnv reads a job's environment. A step's is made from its pipeline's.
func (d *Daemon) loadEnv(ctx context.Context, job store.Job) (environ.Environment, error) {
	env, err := d.envs.Load(cmp.Or(job.Pipeline, job.ID))
	if err != nil || job.Pipeline == 0 {
		return env, err
	}
	vars, err := d.store.StepVars(ctx, job.ID)
	return env.ForStep(vars), err
}

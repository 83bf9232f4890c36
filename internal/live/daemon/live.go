package daemon

import (
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// liveJob is what the daemon holds of an unfinished job, beside the core's part.
type liveJob struct {
	store.Submission
	sweep spec.Sweep
	env   environment
}

func (d *Daemon) hold(id model.JobID, submission store.Submission, sweep spec.Sweep, env inheritance) {
	d.jobs[id] = &liveJob{Submission: submission, sweep: sweep, env: divideEnv(env)}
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
		if event.Job.State == model.JobDone && !d.owesNotice(id, job.Notify) { // Any other job may yet be retried.
			d.eraseEnv(id)
		}
		delete(d.jobs, id)
	}
}

func (d *Daemon) eraseEnv(id model.JobID) {
	if err := d.envs.erase(id); err != nil {
		d.config.Log.Error("cannot erase an environment; the next daemon will try again", "job", id, "error", err)
	}
}

package daemon

import (
	"cmp"
	"context"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/spec"
)

// PauseJob stops a job's running tasks in place, and starts no others until ResumeJob. Pausing again is harmless.
func (d *Daemon) PauseJob(ctx context.Context, ref spec.Ref) (query.Job, error) {
	return d.change(ctx, ref, func(job store.Job) error {
		if ending := cmp.Or(job.Ending, job.State); ending.Over() {
			return refusal.Conflict("job %d is %s, and only an unfinished job can be paused", job.ID, ending)
		}
		d.Step(core.PauseJob{Job: job.ID})
		return nil
	})
}

// ResumeJob undoes PauseJob. It leaves any other job as it is, also one that has ended since it was resumed.
func (d *Daemon) ResumeJob(ctx context.Context, ref spec.Ref) (query.Job, error) {
	return d.change(ctx, ref, func(job store.Job) error {
		d.Step(core.ResumeJob{Job: job.ID})
		return nil
	})
}

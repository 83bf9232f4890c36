package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Job returns the job that ref names.
func (d *Daemon) Job(ctx context.Context, ref spec.Ref) (Job, error) {
	return read(ctx, d, func() (Job, error) { return d.view(ctx, ref) })
}

// Jobs lists jobs, newest first.
func (d *Daemon) Jobs(ctx context.Context, l Listing) (JobList, error) {
	if l.Unfinished {
		return d.unfinished(ctx, l)
	}
	// History may be long, so it is read outside the loop.
	stored, total, err := d.store.Jobs(ctx, l.Before, l.Limit)
	if err != nil {
		return JobList{}, d.storeError(err)
	}
	return d.listOf(ctx, stored, total)
}

// listOf brings those of some stored jobs up to date that are unfinished.
func (d *Daemon) listOf(ctx context.Context, stored []store.Job, total int) (JobList, error) {
	var open []model.JobID
	for _, job := range stored {
		if !job.State.Over() {
			open = append(open, job.ID)
		}
	}
	current, err := d.views(ctx, func() []model.JobID { return open })
	if err != nil {
		return JobList{}, err
	}
	list := JobList{Jobs: make([]Job, len(stored)), Total: total}
	for i, job := range stored {
		if job.State.Over() {
			list.Jobs[i] = viewOf(job)
		} else {
			list.Jobs[i], current = current[0], current[1:]
		}
	}
	return list, nil
}

func (d *Daemon) unfinished(ctx context.Context, l Listing) (list JobList, err error) {
	list.Jobs, err = d.views(ctx, func() (ids []model.JobID) {
		jobs := slices.Collect(d.core.Jobs())
		list.Total = len(jobs)
		for _, job := range slices.Backward(jobs) {
			if l.Limit > 0 && len(ids) == l.Limit {
				break
			}
			if l.Before == 0 || job.ID < l.Before {
				ids = append(ids, job.ID)
			}
		}
		return ids
	})
	return list, err
}

// find reads a job as of the last commit. It may be called outside the loop.
func (d *Daemon) find(ctx context.Context, ref spec.Ref) (store.Job, error) {
	job, err := d.store.Job(ctx, ref)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return job, d.missing(ctx, ref)
	case err != nil:
		return job, d.storeError(err)
	case ref.Task != 0 && job.IsPipeline():
		return job, refuse(ErrNotFound, "job %d is a pipeline, and its tasks go by their steps; `duly show %[1]d` lists those", job.ID)
	case ref.Task < 0 || int(ref.Task) > job.Tasks:
		return job, refuse(ErrNotFound, "job %d has no task %d; its last is %d", job.ID, ref.Task, job.Tasks)
	}
	return job, nil
}

// storeError explains a failed read, which outside the loop may have met a closed store.
func (d *Daemon) storeError(err error) error {
	select {
	case <-d.stopped:
		return d.whyStopped()
	default:
		return err
	}
}

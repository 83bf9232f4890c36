package daemon

import (
	"cmp"
	"context"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Cancel stops a job. It is over once its attempts have stopped. Cancelling
// again is harmless; a job that ended in another way is a conflict.
func (d *Daemon) Cancel(ctx context.Context, ref spec.Ref) (query.Job, error) {
	return d.change(ctx, ref, func(job store.Job) error {
		if job.State.Over() && job.State != model.JobCancelled {
			return refuse(ErrConflict, "job %d has already ended (%s), so there is nothing to cancel", job.ID, job.State)
		}
		d.step(core.Cancel{Job: job.ID})
		return nil
	})
}

// Amend changes an unfinished job. Its verdict stays as it was given.
func (d *Daemon) Amend(ctx context.Context, ref spec.Ref, a Amendment) (query.Job, error) {
	return d.change(ctx, ref, func(job store.Job) error {
		if ending := cmp.Or(job.Ending, job.State); ending.Over() {
			return refuse(ErrConflict, "job %d is %s, and only an unfinished job can be changed", job.ID, ending)
		}
		if err := cmp.Or(checkStepAmendment(job, a), d.checkAmendment(job.JobSpec, a)); err != nil {
			return err
		}
		d.step(core.Amend{Job: job.ID, Deadline: a.Deadline, NotBefore: a.NotBefore, Takes: a.Takes})
		return nil
	})
}

func (d *Daemon) checkAmendment(job model.JobSpec, a Amendment) error {
	if a == (Amendment{}) {
		return refuse(ErrBadInput, "nothing to change: give a deadline, an earliest start or an estimate")
	}
	if a.Deadline != nil {
		if err := submit.CheckDeadline(*a.Deadline, d.now); err != nil {
			return err
		}
	}
	if a.Takes != nil {
		if err := spec.CheckEstimate(*a.Takes); err != nil {
			return badInput(err)
		}
	}
	if from, by := *cmp.Or(a.NotBefore, &job.NotBefore), *cmp.Or(a.Deadline, &job.Deadline); from >= by {
		return refuse(ErrBadInput, "the job could not start until %s, and would be due at %s; make --not-before earlier or --by later",
			timestamp(from), timestamp(by))
	}
	return nil
}

// change has decide act on a job, and returns the job as that left it.
func (d *Daemon) change(ctx context.Context, ref spec.Ref, decide func(store.Job) error) (query.Job, error) {
	if ref.Task != 0 {
		return query.Job{}, refuse(ErrBadInput, "%s is one task, and this works on whole jobs; name the job alone", ref)
	}
	return loop.Change(ctx, d, loop.Alone,
		func() error {
			job, err := query.Find(ctx, d.store, ref)
			if err != nil {
				return err
			}
			ref = spec.Ref{ID: job.ID}
			return decide(job)
		},
		func() (query.Job, error) { return d.Queries.View(ref) })
}

// checkStepAmendment keeps a step's deadline in its pipeline's hands.
func checkStepAmendment(job store.Job, a Amendment) error {
	if job.Pipeline != 0 && a.Deadline != nil {
		return refuse(ErrBadInput, "job %d is a step, and its deadline follows from its pipeline's; use `duly set %d --by`", job.ID, job.Pipeline)
	}
	return nil
}

// Amendment changes an unfinished job. Nil fields stay as they are.
type Amendment struct {
	Deadline  *model.Time // Never removes it
	NotBefore *model.Time
	Takes     *model.Estimate
}

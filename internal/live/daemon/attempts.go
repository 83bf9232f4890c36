package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Attempts lists the attempts of a job, or of one task if ref names one. Given
// a limit above 0, it prefers open attempts, then the newest.
func (d *Daemon) Attempts(ctx context.Context, ref spec.Ref, limit int) (AttemptList, error) {
	job, sweep, err := d.findSweep(ctx, ref)
	if err != nil {
		return AttemptList{}, err
	}
	// The state is read first, so that a task found over has all its attempts listed.
	state, err := d.store.TaskState(ctx, job.ID, ref.Task)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return AttemptList{}, d.storeError(err)
	}
	stored, total, err := d.store.Attempts(ctx, job.ID, ref.Task, limit)
	if err != nil {
		return AttemptList{}, d.storeError(err)
	}
	attempts, err := d.attemptViews(ctx, job, sweep, stored)
	return AttemptList{Attempts: attempts, Total: total, TaskOver: state == model.TaskDone || state == model.TaskFailed}, err
}

// attemptViews gives their parameters to the attempts of a job, or of its steps.
func (d *Daemon) attemptViews(ctx context.Context, job store.Job, sweep spec.Sweep, stored []store.Attempt) (_ []Attempt, err error) {
	attempts := make([]Attempt, len(stored))
	for i, owner := 0, job; i < len(stored); i++ {
		if stored[i].Job != owner.ID {
			if owner, sweep, err = d.findSweep(ctx, spec.Ref{ID: stored[i].Job}); err != nil {
				return nil, err
			}
		}
		attempts[i] = attemptView(stored[i], sweep).within(job, owner)
	}
	return attempts, nil
}

// findSweep returns a job and the parameters of its tasks. Those of an
// unfinished job, which is asked about again and again, are not decoded anew.
func (d *Daemon) findSweep(ctx context.Context, ref spec.Ref) (store.Job, spec.Sweep, error) {
	job, err := d.find(ctx, ref)
	if err != nil {
		return job, spec.Sweep{}, err
	}
	live, err := read(ctx, d, func() (*liveJob, error) { return d.jobs[job.ID], nil })
	switch {
	case err != nil:
		return job, spec.Sweep{}, err
	case live != nil:
		return job, live.sweep, nil
	}
	sweep, err := d.store.Sweep(ctx, job.ID)
	if err != nil {
		return job, sweep, d.storeError(err)
	}
	return job, sweep, nil
}

func attemptView(a store.Attempt, sweep spec.Sweep) Attempt {
	return Attempt{
		ID: a.ID, Job: a.Job, Task: a.Task, Params: sweep.Params(a.Task), Try: a.Try,
		Site: a.Site, Start: a.Start, End: a.End, Outcome: a.Outcome, Exit: a.Exit, SaveLog: a.SaveLog,
	}
}

// within names the step that an attempt is of, if its pipeline was asked about.
func (a Attempt) within(asked, owner store.Job) Attempt {
	if asked.IsPipeline() {
		a.Step = owner.Name
	}
	return a
}

// Log reads the next piece of an attempt's output, whether it is running or has
// ended. Offset is 0 or an earlier chunk's Next. It does not wait for more.
func (d *Daemon) Log(ctx context.Context, id model.AttemptID, stream Stream, offset int64) (LogChunk, error) {
	if !slices.Contains(spool.Streams(), stream) || offset < 0 {
		return LogChunk{}, refuse(ErrBadInput, "a log is read from %s or %s, at an offset of 0 or more", Stdout, Stderr)
	}
	// The outcome is read first, so that a log found empty after an end is truly finished.
	attempt, err := d.store.Attempt(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return LogChunk{}, refuse(ErrNotFound, "there is no attempt %d", id)
	case err != nil:
		return LogChunk{}, d.storeError(err)
	}
	data, next, err := d.link.ReadLog(ctx, attempt.Job, id, stream, offset)
	if err != nil && ctx.Err() == nil && !attempt.Outcome.Ended() {
		return LogChunk{Next: offset, Trouble: err.Error()}, nil
	}
	if err == nil && len(data) == 0 && offset == 0 && stream == Stderr {
		data, err = d.removedLog(ctx, attempt)
		next = int64(len(data))
	}
	return LogChunk{Data: data, Next: next, Done: err == nil && len(data) == 0 && attempt.Outcome.Ended()}, err
}

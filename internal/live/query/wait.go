package query

import (
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Revision marks one state of a job, for Wait. Only equality has a meaning,
// and no unfinished job has the revision 0.
type Revision int64

// trackedJob is what the queries remember of an unfinished job.
type trackedJob struct {
	revision Revision
	changed  chan struct{} // closed at the next change; nil unless someone waits for that
	over     chan struct{} // closed when the job ends
	sampling sampling
}

// track returns the record of one of the core's jobs, and makes it if there is none.
func (q *Queries) track(id model.JobID) *trackedJob {
	if q.tracked[id] == nil {
		q.tracked[id] = &trackedJob{revision: q.revision, over: make(chan struct{})}
	}
	return q.tracked[id]
}

// Publish wakes all who wait for the events of a commit.
func (q *Queries) Publish(events []model.Event) {
	q.revision++
	q.feeds.publish(events)
	for _, event := range events {
		if event.Job == nil || event.Kind == model.JobRefused {
			continue
		}
		job := q.track(event.Job.ID)
		job.revision = q.revision
		if job.changed != nil {
			close(job.changed)
			job.changed = nil
		}
		// A job that has ended may have been retried within the same commit.
		if q.Loop.Core().Job(event.Job.ID) == nil {
			close(job.over)
			delete(q.tracked, event.Job.ID)
		}
	}
}

// waitPace is how often a waiter hears of a busy job. A shorter pause would show
// progress sooner, but each answer costs a forecast, and a job of short tasks changes at every commit.
const waitPace = 200 * time.Millisecond

// Wait returns the job once it is over, or has changed since the revision seen,
// or patience has run out. An end is reported at once, and other changes a few
// times a second, so a caller may loop on it. With 0 for seen it does not wait.
// It fails if the job stands still on a full disk, where no result can arrive.
func (q *Queries) Wait(ctx context.Context, ref spec.Ref, seen Revision, patience time.Duration) (Job, error) {
	w, err := loop.Read(ctx, q.Loop, func() (waiter, error) { return q.newWaiter(ctx, ref, seen) })
	if err != nil {
		return Job{}, err
	}
	if w.over != nil && seen != 0 {
		if err := q.await(ctx, w, patience); err != nil {
			return Job{}, err
		}
	}
	job, err := q.Job(ctx, spec.Ref{ID: w.job})
	if err == nil && !job.State.Over() && job.Revision == seen {
		err = q.Home.CheckRoom(w.roomNeeded)
	}
	return job, err
}

// waiter is one call of Wait. A nil channel stands for something that has already happened.
type waiter struct {
	job           model.JobID
	changed, over <-chan struct{}
	roomNeeded    int64
}

func (q *Queries) newWaiter(ctx context.Context, ref spec.Ref, seen Revision) (waiter, error) {
	stored, err := Find(ctx, q.Store, ref)
	if err != nil {
		return waiter{}, err
	}
	w := waiter{job: stored.ID, roomNeeded: q.RoomNeeded()}
	if stored.State.Over() {
		return w, nil
	}
	job := q.track(stored.ID)
	w.over = job.over
	if job.revision == seen {
		if job.changed == nil {
			job.changed = make(chan struct{})
		}
		w.changed = job.changed
	}
	return w, nil
}

func (q *Queries) await(ctx context.Context, w waiter, patience time.Duration) error {
	paced := time.After(waitPace)
	expired := time.After(patience)
	for w.changed != nil || paced != nil {
		select {
		case <-w.changed:
			w.changed = nil
		case <-paced:
			paced = nil
		case <-w.over:
			return nil
		case <-expired:
			return nil
		case <-q.Running.Done():
			return context.Cause(q.Running)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

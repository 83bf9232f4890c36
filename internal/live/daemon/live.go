package daemon

import (
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// liveJob is what the daemon holds of an unfinished job, beside the core's part.
type liveJob struct {
	store.Submission
	sweep spec.Sweep
	env   environment
	gauge gauge

	revision Revision
	changed  chan struct{} // closed at the next change; nil unless someone waits for that
	over     chan struct{} // closed when the job ends
}

func (d *Daemon) hold(id model.JobID, submission store.Submission, sweep spec.Sweep, env inheritance) {
	d.jobs[id] = &liveJob{Submission: submission, sweep: sweep, env: divideEnv(env), over: make(chan struct{})}
}

// announce wakes those who wait for the jobs that committed events concern,
// and lets go of the jobs that are over.
func (d *Daemon) announce(events []model.Event) {
	d.revision++
	d.feeds.publish(events)
	for _, event := range events {
		if event.Job == nil || event.Kind == model.JobRefused {
			continue
		}
		id := event.Job.ID
		job := d.jobs[id]
		if job == nil || job.revision == d.revision {
			continue
		}
		job.revision = d.revision
		if job.changed != nil {
			close(job.changed)
			job.changed = nil
		}
		if event.Job.State == model.JobDone && !d.owesNotice(id, job.Notify) { // any other may yet be retried
			d.eraseEnv(id)
		}
		if event.Job.State.Over() {
			delete(d.jobs, id)
			close(job.over)
		}
	}
}

func (d *Daemon) eraseEnv(id model.JobID) {
	if err := d.envs.erase(id); err != nil {
		d.config.Log.Error("cannot erase an environment; the next daemon will try again", "job", id, "error", err)
	}
}

// waitPace is how often a waiter hears of a busy job. Each answer costs a
// forecast, and a job of short tasks changes at every commit.
const waitPace = 200 * time.Millisecond

// Wait returns the job once it is over, or has changed since the revision seen,
// or patience has run out. An end is reported at once, and other changes a few
// times a second, so a caller may loop on it. With 0 for seen it does not wait.
// It fails if the job stands still on a full disk, where no result can arrive.
func (d *Daemon) Wait(ctx context.Context, ref spec.Ref, seen Revision, patience time.Duration) (Job, error) {
	w, err := read(ctx, d, func() (watch, error) { return d.watch(ctx, ref, seen) })
	if err != nil {
		return Job{}, err
	}
	if w.over != nil && seen != 0 {
		if err := d.await(ctx, w, patience); err != nil {
			return Job{}, err
		}
	}
	job, err := d.Job(ctx, spec.Ref{ID: w.job})
	if err == nil && !job.State.Over() && job.Revision == seen {
		err = d.config.Home.CheckRoom(w.room)
	}
	return job, err
}

// watch is what a waiter still waits for. A nil channel is for what has happened.
type watch struct {
	job           model.JobID
	changed, over <-chan struct{}
	room          int64 // on the disk, without which the job cannot end
}

func (d *Daemon) watch(ctx context.Context, ref spec.Ref, seen Revision) (watch, error) {
	stored, err := d.find(ctx, ref)
	if err != nil {
		return watch{}, err
	}
	w := watch{job: stored.ID, room: roomToReport}
	if d.stalled {
		w.room = roomToGoOn
	}
	job := d.jobs[stored.ID]
	if job == nil {
		return w, nil
	}
	w.over = job.over
	if job.revision == seen {
		if job.changed == nil {
			job.changed = make(chan struct{})
		}
		w.changed = job.changed
	}
	return w, nil
}

func (d *Daemon) await(ctx context.Context, w watch, patience time.Duration) error {
	paced, expired := time.After(waitPace), time.After(patience)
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
		case <-d.stopped:
			return d.whyStopped()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

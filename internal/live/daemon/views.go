package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// viewsInTurn bounds how long a reader holds up the loop. Each view is a
// forecast, whose cost grows with the queue.
const viewsInTurn = 200

// views has the loop pick some jobs, and returns them as they are now. Past the
// first few, they are read in later turns, and so may have ended since.
func (d *Daemon) views(ctx context.Context, pick func() []model.JobID) ([]Job, error) {
	var ids []model.JobID
	var jobs []Job
	viewMore := func() error {
		for _, id := range ids[len(jobs):min(len(ids), len(jobs)+viewsInTurn)] {
			job, err := d.view(ctx, spec.Ref{ID: id})
			if err != nil {
				return err
			}
			jobs = append(jobs, job)
		}
		return nil
	}
	err := d.onLoop(ctx, func() error {
		ids = pick()
		return viewMore()
	})
	for err == nil && len(jobs) < len(ids) {
		err = d.onLoop(ctx, viewMore)
	}
	return jobs, err
}

// view returns a job as it is now. Nothing may be pending.
func (d *Daemon) view(ctx context.Context, ref spec.Ref) (Job, error) {
	if job := d.core.Job(ref.ID); job != nil && ref.Task == 0 {
		return d.liveView(job), nil
	}
	stored, err := d.find(ctx, ref)
	if err != nil {
		return Job{}, err
	}
	if job := d.core.Job(stored.ID); job != nil {
		return d.liveView(job), nil
	}
	return viewOf(stored), nil
}

func (d *Daemon) liveView(job *model.Job) Job {
	live := d.jobs[job.ID]
	view := viewOf(store.Job{Job: job, Submission: live.Submission})
	view.Finished, view.Outlook, view.Revision = model.Never, d.core.Outlook(d.now, job.ID), live.revision
	view.CopyTrouble = d.blockedCopy(job.ID)
	return view
}

func viewOf(job store.Job) Job {
	return Job{
		ID: job.ID, Name: job.Name, Command: job.Command, Dir: job.Dir, In: job.In, Out: job.Out, Spec: job.JobSpec, Token: job.Token,
		State: job.State, Ending: job.Ending, Standing: job.Standing,
		Submitted: job.Submitted, Started: job.Started, Finished: job.Finished,
		Verdict: job.Verdict, Outlook: model.NoOutlook(), Tasks: job.Counts(),
	}
}

package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// runSlack widens the time for which an attempt ran, since a file's times lag behind the clock.
const runSlack = model.Second / 10

// guard says which files at home an attempt's outputs may replace. Where the store
// cannot be read it protects more files, and never fewer.
func (d *Daemon) guard(job *liveJob, a *model.Attempt) files.Guard {
	guard := files.Guard{Task: spec.Ref{ID: a.Job.ID, Task: a.Task.Number}.String(), Ordered: a.Placed, Incremental: job.sweep.Remainder}
	if a.Job.Tasks > 1 || job.sweep.Split != nil {
		guard.SweepBegan = a.Job.Submitted
		if first, err := d.store.FirstOrder(context.Background(), a.Job.ID); err == nil {
			guard.SweepBegan = first
		}
	}
	if len(job.Out) == 0 {
		guard.EarlierJobs = d.earlierJobs(a.Job.ID)
	}
	if a.Try == 1 {
		return guard
	}
	earlier, _, _ := d.store.Attempts(context.Background(), a.Job.ID, a.Task.Number, 0)
	for _, run := range earlier {
		if run.ID != a.ID && run.Start != model.Never && d.Sites.Get(run.Site).Entry.Shared {
			from := run.Start
			if a.Job.Checkpoints {
				from = run.Placed // the files of its last save were put in place before it started
			}
			guard.InPlace = append(guard.InPlace, files.Period{From: from.Add(-runSlack), To: run.End})
		}
	}
	return guard
}

// earlierJobs returns when the same command lately ran in the same folder. Where the store cannot be read there are none.
func (d *Daemon) earlierJobs(job model.JobID) (periods []files.Period) {
	runs, _ := d.store.EarlierRuns(context.Background(), job)
	for _, run := range runs {
		periods = append(periods, files.Period{From: run.Ordered + 1, To: run.Finished})
	}
	return periods
}

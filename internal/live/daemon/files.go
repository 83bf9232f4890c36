package daemon

import (
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func (j *liveJob) hasFiles() bool { return len(j.In)+len(j.Out) > 0 }

// carry tells the link of an attempt's files, if it has any.
func (d *Daemon) carry(a *model.Attempt) {
	if job := d.jobs[a.Job.ID]; job.hasFiles() || a.Job.Checkpoints {
		_, plan, _ := job.expand(a.Task.Number)
		if job.hasFiles() {
			plan.Guard, plan.Umask = d.guard(job, a), job.env.Process.Umask
		}
		if a.Job.Checkpoints {
			plan.Checkpoints = d.vault(a.Job.ID, a.Task.Number)
		}
		d.link.TrackFiles(a, plan)
	}
}

// carryOn does so for the attempts that an earlier daemon ordered.
func (d *Daemon) carryOn(jobs []store.Job) {
	for _, job := range jobs {
		for _, a := range job.Attempts {
			d.carry(a)
		}
	}
}

package daemon

import (
	"cmp"
	"context"
	"os"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Status describes the daemon itself.
type Status struct {
	PID     int
	Version string
	Since   model.Time
	Policy  string
	Problem string // why the configuration files are not in force, if they are not

	WaitingJobs, RunningJobs int
	RunningTasks             int
	Sites                    int
}

// Status describes the daemon.
func (d *Daemon) Status(ctx context.Context) (Status, error) {
	return loop.Read(ctx, d, func() (Status, error) {
		status := Status{
			PID: os.Getpid(), Version: d.config.Version, Since: d.since, Policy: d.Sites.Settings().Policy, Sites: len(d.Sites.Specs()),
		}
		if problem := cmp.Or(d.failure, d.Sites.Problem()); problem != nil {
			status.Problem = problem.Error()
		}
		for job := range d.core.Jobs() {
			if job.State == model.JobRunning {
				status.RunningJobs++
			} else {
				status.WaitingJobs++
			}
			if !job.IsPipeline() { // A pipeline's tasks are counted with its steps.
				status.RunningTasks += job.Counts().Running
			}
		}
		return status, nil
	})
}

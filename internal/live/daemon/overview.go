package daemon

import (
	"cmp"
	"context"
	"os"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Sites lists the sites. It fails while the configuration is broken, rather
// than show what the file no longer says.
func (d *Daemon) Sites(ctx context.Context) ([]query.Site, error) {
	return patiently(ctx, func() ([]query.Site, error) {
		return read(ctx, d, func() ([]query.Site, error) {
			if err := cmp.Or(d.setup.problem, d.unmet(nil)); err != nil {
				return nil, err
			}
			return d.siteViews(), nil
		})
	})
}

// Status describes the daemon.
func (d *Daemon) Status(ctx context.Context) (Status, error) {
	return read(ctx, d, func() (Status, error) {
		status := Status{
			PID: os.Getpid(), Version: d.config.Version, Since: d.since, Policy: d.setup.settings.Policy, Sites: len(d.setup.specs),
		}
		if problem := cmp.Or(d.failure, d.setup.problem); problem != nil {
			status.Problem = problem.Error()
		}
		for job := range d.core.Jobs() {
			if job.State == model.JobRunning {
				status.RunningJobs++
			} else {
				status.WaitingJobs++
			}
			if !job.IsPipeline() { // or its steps' would count twice
				status.RunningTasks += job.Counts().Running
			}
		}
		return status, nil
	})
}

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

package daemon

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Plan returns what runs now and what is booked.
func (d *Daemon) Plan(ctx context.Context) (Plan, error) {
	var plan Plan
	jobs, err := d.views(ctx, func() (ids []model.JobID) {
		plan = Plan{Now: d.now, Sites: d.siteViews()}
		for job := range d.core.Jobs() {
			ids = append(ids, job.ID)
			for _, a := range job.Attempts {
				if a.HoldsCapacity {
					plan.Running = append(plan.Running, Run{
						Job: job.ID, Task: a.Task.Number, Site: a.Site().Name, Needs: job.Needs, Start: a.Began(), Due: a.Due(),
					})
				}
			}
		}
		for _, b := range d.core.Bookings(d.now) {
			plan.Bookings = append(plan.Bookings, Booking{
				Job: b.Job.ID, Site: b.Site.Name, Needs: b.Needs(), Start: b.Start, End: b.End, Width: b.Width, Tasks: b.Tasks,
			})
		}
		return ids
	})
	plan.Jobs = jobs
	return plan, err
}

// Sites lists the sites. It fails while the configuration is broken, rather
// than show what the file no longer says.
func (d *Daemon) Sites(ctx context.Context) ([]Site, error) {
	return patiently(ctx, func() ([]Site, error) {
		return read(ctx, d, func() ([]Site, error) {
			if err := cmp.Or(d.setup.problem, d.unmet(nil)); err != nil {
				return nil, err
			}
			return d.siteViews(), nil
		})
	})
}

func (d *Daemon) siteViews() []Site {
	var views []Site
	for _, s := range d.core.Sites() {
		views = append(views, Site{
			SiteSpec: s.SiteSpec, Kind: d.setup.sites[s.Name].entry.Kind, State: shownState(s), Since: s.Since,
			Used: s.Capacity.Minus(s.Free), Running: len(s.Holders), Record: *s.Record, Opinion: d.core.PolicyStats(s),
			Host: d.setup.sites[s.Name].entry.Host, SSHConfig: d.setup.sites[s.Name].entry.SSHConfig,
			Trouble: d.troubles(s),
		})
		views[len(views)-1].Record.Nodes = slices.Clone(s.Record.Nodes) // a view outlives the turn
	}
	return views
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

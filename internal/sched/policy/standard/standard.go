// Package standard holds the parts that every policy gets unless it brings its
// own: the size of allocations, when to stop waiting for a slow queue or a
// silent site, where a drill resumes, and how a job is split.
package standard

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// Complete returns the policy with the standard parts in place of those that it lacks.
func Complete(env *policy.Env, p policy.Policy) policy.Policy {
	if p.Pipelines == nil {
		p.Pipelines = unpromisedPipelines{}
	}
	if p.Allocations == nil {
		p.Allocations = allocations{}
	}
	if p.Overdue == nil {
		p.Overdue = rules{env}
	}
	if p.UsualWork == nil {
		p.UsualWork = func(job *model.Job) model.Duration { return job.Takes.High }
	}
	if p.RerunAt == nil {
		p.RerunAt = rules{env}.rerunAt
	}
	if p.DrillSite == nil {
		p.DrillSite = rules{env}.drillSite
	}
	if p.Split == nil {
		p.Split = Split
	}
	return p
}

// rules holds the parts that look at the clock or at all sites.
type rules struct{ *policy.Env }

// drillSite returns the other site that has room and would start the task
// soonest, or else the attempt's own. A task that was moved keeps to its destination.
func (r rules) drillSite(a *model.Attempt) *model.Site {
	others := slices.DeleteFunc(slices.Clone(r.Sites), func(s *model.Site) bool {
		return s == a.Site() || !s.Up() || !s.InService() || !a.Job.Fits(s) || !s.Free.Covers(a.Job.Needs)
	})
	if to := a.Job.Destination(a.Task); to != nil || len(others) == 0 {
		return cmp.Or(to, a.Site())
	}
	return slices.MinFunc(others, func(x, y *model.Site) int {
		return cmp.Or(cmp.Compare(x.QueueWait(), y.QueueWait()), cmp.Compare(y.Pace(), x.Pace()))
	})
}

// Split gives each site as many tasks as it can run side by side. If there are
// too few items for all, the fastest sites come first.
func Split(job *model.JobSpec, sites []*model.Site, items int64) (shares []model.Share) {
	fastestFirst := func(a, b *model.Site) int { return cmp.Compare(b.Speed, a.Speed) }
	for _, site := range slices.SortedStableFunc(slices.Values(sites), fastestFirst) {
		if tasks := min(int64(site.Capacity.Holds(job.Needs)), items); tasks > 0 {
			shares = append(shares, model.Share{Site: site.Name, Tasks: int(tasks), Speed: site.Speed})
			items -= tasks
		}
	}
	return shares
}

// unpromisedPipelines promises no pipeline, and gives each step the deadline of the whole.
type unpromisedPipelines struct{}

func (unpromisedPipelines) Rule(whole *model.Job) policy.Ruling {
	verdict, _ := policy.NoPromises{}.Quote(whole)
	return policy.Ruling{Verdict: verdict, Standing: model.Booked, Deadlines: slices.Repeat([]model.Time{whole.Deadline}, len(whole.StepJobs))}
}

func (unpromisedPipelines) Outlook(*model.Job) model.Outlook { return model.NoOutlook() }

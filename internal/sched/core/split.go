package core

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Divide shares so many items of work out for a job that has passed Check: a
// task for every seat of every site that takes part, the fastest sites first if
// there are too few items for all. Each task's part is to be in proportion to
// its share's speed. The result is the job's Split.
func (c *Core) Divide(spec *model.JobSpec, items int64) (shares []model.Share) {
	sites := slices.DeleteFunc(c.Sites(), func(s *model.Site) bool { return !s.Suits(spec) })
	if slices.ContainsFunc(sites, (*model.Site).Up) {
		sites = slices.DeleteFunc(sites, func(s *model.Site) bool { return !s.Up() })
	}
	if c.policy.Spread != nil {
		sites = c.policy.Spread(sites)
	}
	slices.SortStableFunc(sites, func(a, b *model.Site) int { return cmp.Compare(b.Speed, a.Speed) })
	for _, site := range sites {
		if tasks := min(int64(site.Capacity.Holds(spec.Needs)), items); tasks > 0 {
			shares = append(shares, model.Share{Site: site.Name, Tasks: int(tasks), Speed: site.Speed})
			items -= tasks
		}
	}
	return shares
}

// drawParts draws all tasks of a split job at once, so that each site can pick its own.
func drawParts(job *model.Job) []*model.Task {
	if job.Split == nil {
		return nil
	}
	for job.Drawn < job.Tasks {
		job.Drawn++
		job.Requeued = append(job.Requeued, &model.Task{Number: model.TaskNumber(job.Drawn), State: model.TaskWaiting})
	}
	return job.Requeued
}

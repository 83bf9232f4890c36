package core

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Divide has the policy share so many items of work out, for a job that has passed Check.
// Sites that are not up take part only if no other suits the job. The result is the
// job's Split, and each task's part is to be in proportion to its share's speed.
func (c *Core) Divide(spec *model.JobSpec, items int64) []model.Share {
	sites := slices.DeleteFunc(c.Sites(), func(s *model.Site) bool { return !s.Suits(spec) })
	if slices.ContainsFunc(sites, (*model.Site).Up) {
		sites = slices.DeleteFunc(sites, func(s *model.Site) bool { return !s.Up() })
	}
	return c.policy.Split(spec, sites, items)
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

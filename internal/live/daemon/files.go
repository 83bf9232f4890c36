package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// mostAudited is how many tasks of an array have their files checked at
// submission. Every task's are checked again before they are copied.
const mostAudited = 100_000

// auditFiles checks the tasks' paths, and notes what they mean for the choice of sites.
func (s *Submission) auditFiles() error {
	if len(s.In)+len(s.Out) == 0 {
		s.Spec.Rooted = len(s.Spec.Sites) == 0 && s.Spec.Image == ""
		return nil
	}
	if err := (files.Plan{Dir: s.Dir, In: s.In, Out: s.Out}).Check(); err != nil {
		return badInput(err)
	}
	audit := files.Audit{Later: s.inputsLater}
	if s.Sweep.Split != nil {
		// The parts are not cut yet. Two stand for them, with the paths that all have in common.
		varies := func(path string) bool { return strings.Contains(path, "{") }
		common := files.Plan{Dir: s.Dir, In: slices.DeleteFunc(slices.Clone(s.In), varies), Out: slices.DeleteFunc(slices.Clone(s.Out), varies)}
		if err := cmp.Or(audit.Add(common), audit.Add(common)); err != nil {
			return badInput(err)
		}
	}
	paths := slices.Concat(s.In, s.Out)
	for task := range model.TaskNumber(min(s.Sweep.Len(), max(len(s.Sweep.Rows), mostAudited))) {
		expanded := s.Sweep.Expand(paths, task+1)
		plan := files.Plan{Dir: s.Dir, In: expanded[:len(s.In)], Out: expanded[len(s.In):]}
		if err := audit.Add(plan); err != nil && s.Sweep.IsZero() {
			return badInput(err)
		} else if err != nil {
			return badInput(fmt.Errorf("task %d: %w", task+1, err))
		}
	}
	s.Spec.InputBytes = model.Bytes(audit.InputBytes())
	return nil
}

// complete returns the spec of a site that has so much. Nothing is copied to one that is shared.
func (s site) complete(has model.Supply) model.SiteSpec {
	spec := s.entry.Complete(has)
	spec.Remote = s.contact != nil
	if spec.Apart = !s.entry.Shared; !spec.Apart {
		spec.Bandwidth = 0
	}
	return spec
}

// leftOut explains the sites that a job cannot use. Of one that has never answered, that is all that is known.
func (d *Daemon) leftOut(spec *model.JobSpec) []model.Exclusion {
	left := d.core.LeftOut(spec)
	for i, out := range left {
		if c := d.setup.sites[out.Site].contact; c != nil && c.Has.CPUs == 0 {
			left[i].Why = "has not yet said what it has"
		}
	}
	return left
}

func (j *liveJob) hasFiles() bool { return len(j.In)+len(j.Out) > 0 }

// carry tells the link of an attempt's files, if it has any.
func (d *Daemon) carry(a *model.Attempt) {
	if job := d.jobs[a.Job.ID]; job.hasFiles() || a.Job.Checkpoints {
		_, plan, _ := job.expand(a.Task.Number)
		if job.hasFiles() {
			plan.Guard, plan.Umask = d.guard(job, a), job.env.process.Umask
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

package core

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Why diagnoses an unfinished job, and changes nothing.
func (c *Core) Why(now model.Time, id model.JobID) model.Diagnosis {
	d := model.Diagnosis{Outlook: c.Outlook(now, id), Until: model.Never}
	job := c.jobs[id]
	if job == nil || job.Ending != "" {
		return d
	}
	plan, next := c.Bookings(now), nextStep(job)
	for _, b := range plan {
		if b.Job == next {
			d.Until = min(d.Until, b.Start)
		}
	}
	d.Waits = c.waitReason(next, plan)
	if c.policy.Advise != nil && d.Outlook.AtRisk(job.Confidence) && !d.Outlook.Reason.Cause.Blocks() {
		d.Remedies = c.policy.Advise(job)
	}
	return d
}

// withReason completes an outlook's reason. A planner says only what lowers the
// chance, which leaves open why a job with a good one holds no promise.
func (c *Core) withReason(job *model.Job, outlook model.Outlook) model.Outlook {
	switch reason := &outlook.Reason; {
	case outlook.Chance != nil && job.Deadline < c.env.Now:
		*reason = model.Reason{Cause: model.PastDeadline}
	case reason.Cause != "" || job.Deadline == model.Never || job.Standing.Promised():
	case outlook.Chance == nil && job.Verdict.Reason.Cause == model.NoPromises:
		reason.Cause = model.NoPromises
	case outlook.Chance != nil && job.Standing == model.Standby && (job.Waiting() > 0 || job.IsPipeline()):
		reason.Cause = model.GivesWay
	default:
		reason.Cause = model.FellShort
	}
	return outlook
}

// waitReason returns what keeps a job's next task from starting.
func (c *Core) waitReason(job *model.Job, plan []model.Booking) model.Reason {
	sites := slices.DeleteFunc(c.Sites(), func(s *model.Site) bool { return !s.Up() || !job.MayUse(s) })
	queued := slices.IndexFunc(job.Attempts, func(a *model.Attempt) bool { return !underWay(a) && a.Site().Batch != nil })
	switch {
	case queued >= 0:
		return model.Reason{Cause: model.InQueue, Site: job.Attempts[queued].Site().Name}
	case job.Waiting() == 0:
		return model.Reason{}
	case len(job.Parents) > 0:
		return model.Reason{Cause: model.AfterJob, Job: job.Parents[0].ID}
	case job.NotBefore > c.env.Now:
		return model.Reason{Cause: model.NotYet}
	case len(sites) == 0:
		return model.Reason{Cause: model.NoSite}
	}
	roomy := slices.IndexFunc(sites, func(s *model.Site) bool { return s.Free.Covers(job.Needs) })
	if roomy < 0 {
		return largestOccupant(job, sites)
	}
	for _, b := range plan {
		if b.Job != job && b.Site == sites[roomy] {
			return model.Reason{Cause: model.HeldFor, Job: b.Job.ID, Site: b.Site.Name}
		}
	}
	return model.Reason{Cause: model.HeldOut, Site: sites[roomy].Name}
}

// largestOccupant names the job that takes the most CPUs at the sites of one that waits.
func largestOccupant(waiting *model.Job, sites []*model.Site) model.Reason {
	reason, cpus := model.Reason{Cause: model.Occupied}, map[model.JobID]int{}
	for _, site := range sites {
		for _, a := range site.Holders {
			cpus[a.Job.ID] += a.Job.Needs.CPUs
			if cpus[a.Job.ID] > cpus[reason.Job] {
				reason.Job = a.Job.ID
			}
		}
	}
	if reason.Job == waiting.ID {
		return model.Reason{Cause: model.OwnTasks}
	}
	return reason
}

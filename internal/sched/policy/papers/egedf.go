package papers

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/calendar"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// EGEDF is Earliest Gap, Earliest Deadline First, after Klusáček and others. At
// each site it tries the job in the earliest gap, or else in order of deadline,
// and it keeps the trial with the shortest makespan.
//
// The original also weighs how many jobs are on time. Here a trial that makes
// any job late is thrown away, so that number is the same for all that remain.
func EGEDF(env *policy.Env) policy.Policy { return inAdvance(env, new(earliestGap).place, NeverRepack) }

// earliestGap holds the copy of a timeline that trials are made on.
type earliestGap struct{ line timeline.Timeline }

// An insertion is a trial at one site. Its site is nil if it failed.
type insertion struct {
	calendar.Booking
	pushed []*calendar.Booking
	moved  []calendar.Booking // where each of pushed goes
	last   model.Time         // the latest end among them all
}

func (g *earliestGap) place(c *calendar.Calendar, job *model.Job, tasks int, by model.Time) calendar.Booking {
	best, present := insertion{last: model.Never}, makespan(c)
	for _, site := range c.Sites {
		if trial := g.try(c, job, tasks, site, by); trial.Site != nil && trial.last < best.last {
			best = trial
		}
		if best.last <= present {
			break // no trial shortens the plan
		}
	}
	for i, b := range best.pushed {
		if *b != best.moved[i] {
			c.Remove(b)
			c.Put(best.moved[i])
		}
	}
	return best.Booking
}

// try puts the tasks into a site's earliest gap. Failing that, it puts them
// before the first job that is due later, and pushes the rest back. It fails if
// any job would be made late.
func (g *earliestGap) try(c *calendar.Calendar, job *model.Job, tasks int, site *model.Site, by model.Time) (trial insertion) {
	for f := range fitsAt(c, job, tasks, site, by) {
		if f.hole.End != model.Never {
			return insertion{Booking: f.Booking, last: f.End}
		}
	}
	window := timeline.Span{Start: c.EarliestStart(job), End: by}
	if !predict.Usable(site, job) || c.Length(job, site, tasks) > window.Length() {
		return insertion{}
	}
	g.line.CopyFrom(c.Timeline(site))
	for _, b := range c.ByStart {
		if b.Site == site && (trial.pushed != nil || b.Job.Deadline > job.Deadline) {
			trial.pushed = append(trial.pushed, b)
			g.line.Give(b.Start, b.End, b.Job.Needs)
		}
	}
	take := func(b calendar.Booking) {
		trial.last = max(trial.last, b.End)
		g.line.Take(b.Start, b.End, b.Job.Needs)
	}
	trial.Booking = c.FitOn(&g.line, job, tasks, site, window)
	if trial.Site == nil {
		return insertion{}
	}
	take(trial.Booking)
	for _, b := range trial.pushed {
		window := timeline.Span{Start: b.Start, End: c.LatestEnd(b.Job)}
		switch {
		case c.HasChildren[b.Job] || slices.Contains(job.Parents, b.Job):
			window.End = b.End
		case b.End > window.End:
			window.End = model.Never // it was late already
		}
		moved := c.FitOn(&g.line, b.Job, b.Tasks, site, window)
		if moved.Site == nil {
			return insertion{}
		}
		take(moved)
		trial.moved = append(trial.moved, moved)
	}
	return trial
}

// makespan returns when all that is booked or running ends.
func makespan(c *calendar.Calendar) (end model.Time) {
	for i := range c.Timelines {
		end = max(end, c.Timelines[i].End())
	}
	return end
}

package policy

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// EGEDF is Earliest Gap, Earliest Deadline First, after Klusáček and others. At
// each site it tries the job in the earliest gap, or else in order of deadline,
// and it keeps the trial with the shortest makespan.
//
// The original also weighs how many jobs are on time. Here a trial that makes
// any job late is thrown away, so that number is the same for all that remain.
func EGEDF(env *Env) Policy { return inAdvance(env, new(earliestGap).place, NeverRepack) }

// earliestGap holds the copy of a timeline that trials are made on.
type earliestGap struct{ line timeline.Timeline }

// An insertion is a trial at one site. Its site is nil if it failed.
type insertion struct {
	booking
	pushed []*booking
	moved  []booking  // where each of pushed goes
	last   model.Time // the latest end among them all
}

func (g *earliestGap) place(c *calendar, job *model.Job, tasks int, by model.Time) booking {
	best, present := insertion{last: model.Never}, makespan(c)
	for _, site := range c.Sites {
		if trial := g.try(c, job, tasks, site, by); trial.site != nil && trial.last < best.last {
			best = trial
		}
		if best.last <= present {
			break // no trial shortens the plan
		}
	}
	for i, b := range best.pushed {
		if *b != best.moved[i] {
			c.lift(b)
			c.put(best.moved[i])
		}
	}
	return best.booking
}

// try puts the tasks into a site's earliest gap. Failing that, it puts them
// before the first job that is due later, and pushes the rest back. It fails if
// any job would be made late.
func (g *earliestGap) try(c *calendar, job *model.Job, tasks int, site *model.Site, by model.Time) (trial insertion) {
	for f := range c.fits(job, tasks, site, by) {
		if f.hole.End != model.Never {
			return insertion{booking: f.booking, last: f.end}
		}
	}
	window := timeline.Span{Start: c.release(job), End: by}
	if !predict.Usable(site, job) || c.length(job, site, tasks) > window.Length() {
		return insertion{}
	}
	g.line.CopyFrom(c.line(site))
	for _, b := range c.byStart {
		if b.site == site && (trial.pushed != nil || b.job.Deadline > job.Deadline) {
			trial.pushed = append(trial.pushed, b)
			g.line.Give(b.start, b.end, b.job.Needs)
		}
	}
	take := func(b booking) bool {
		if trial.last = max(trial.last, b.end); b.site != nil {
			g.line.Take(b.start, b.end, b.job.Needs)
		}
		return b.site != nil
	}
	if trial.booking = c.fitOn(&g.line, job, tasks, site, window); !take(trial.booking) {
		return insertion{}
	}
	for _, b := range trial.pushed {
		window := timeline.Span{Start: b.start, End: c.due(b.job)}
		switch {
		case c.awaited[b.job] || slices.Contains(job.Parents, b.job):
			window.End = b.end
		case b.end > window.End:
			window.End = model.Never // it was late already
		}
		moved := c.fitOn(&g.line, b.job, b.tasks, site, window)
		if trial.moved = append(trial.moved, moved); !take(moved) {
			return insertion{}
		}
	}
	return trial
}

// makespan returns when all that is booked or running ends.
func makespan(c *calendar) (end model.Time) {
	for i := range c.lines {
		end = max(end, c.lines[i].End())
	}
	return end
}

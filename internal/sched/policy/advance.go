package policy

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// Scheduling in advance, after Suganya, "An Efficient Job Scheduling Approach in
// Grid Environment using Biggest Hole Priority Algorithm". A job is booked into
// whole slots within its window, or rejected. Started jobs are never moved.

// Castillo books the hole that leaves the least idle time in front of the job.
func Castillo(env *Env) Policy { return Advance{}.Make(env) }

// BoTR is Castillo with bag-of-tasks rescheduling.
func BoTR(env *Env) Policy { return Advance{Repack: OnRejection}.Make(env) }

// BiggestHole books the biggest hole that takes the job, with bag-of-tasks rescheduling.
func BiggestHole(env *Env) Policy { return Advance{BiggestHole: true, Repack: OnRejection}.Make(env) }

// Advance picks the parts of a policy that schedules in advance.
type Advance struct {
	BiggestHole bool // otherwise the least leading idle time
	Repack      Repack
}

// Repack says when bookings are rescheduled.
type Repack int

// The choices of Repack.
const (
	NeverRepack Repack = iota
	OnRejection
	Periodically
)

// Make is a Maker.
func (a Advance) Make(env *Env) Policy {
	if a.BiggestHole {
		return inAdvance(env, bestHole(biggest), a.Repack)
	}
	return inAdvance(env, bestHole(leastLeadingIdle), a.Repack)
}

func inAdvance(env *Env, place placement, repack Repack) Policy {
	means, observers := withMeans(env)
	c := newCalendar(env, predict.ByPastRuns(means), place)
	c.grain, c.repair = predict.TimeSlot, pullForward
	if repack == Periodically {
		c.repair = (&periodic{}).repair
	}
	c.admit = func(c *calendar, job *model.Job) model.Verdict {
		fits := c.attempt(func() bool { return c.book(job, place, c.due(job)) }) ||
			repack == OnRejection && c.attempt(func() bool { return repackAround(c, job) })
		return verdictInAdvance(c, job, fits, means.Basis(job))
	}
	return Policy{Planner: c, Observers: observers, Intake: ByDeadline}
}

func verdictInAdvance(c *calendar, job *model.Job, fits bool, basis model.Basis) model.Verdict {
	v := model.Verdict{Outlook: c.Outlook(job)}
	switch v.Basis = basis; {
	case job.Deadline == model.Never:
		v.Reason.Cause = model.NoDeadline
	case !fits:
		v.Rejected, v.Reason.Cause = true, rejectionCause(c, job)
		if c.book(job, earliestFinish, model.Never) {
			v.SafeBy = model.Time(c.roundUp(model.Duration(c.end(job))))
		}
	case !basis.Known():
		v.Reason.Cause = model.NoBasis
	default:
		v.Promised = true
	}
	if !basis.Known() {
		v.Expect = model.Never
	}
	return v
}

// rejectionCause says why a job fits nowhere. The first cause that applies is the one.
func rejectionCause(c *calendar, job *model.Job) model.Cause {
	window := timeline.Span{Start: c.release(job), End: c.due(job)}
	var anyUp, inPieces bool
	var feasible int  // tasks that the sites could run if they were idle
	var lanes float64 // free time, in lengths of one task on one CPU
	for _, site := range c.Sites {
		if !predict.Usable(site, job) {
			continue
		}
		anyUp = true
		length := c.length(job, site, 1)
		feasible += int(max(0, window.Length())/length) * site.Capacity.Holds(job.Needs)

		var reading timeline.Reading
		reading.Measure(c.line(site), window)
		lanes += reading.Free / float64(length)

		var free model.Duration
		for hole := range c.line(site).Holes(c.Now, window, job.Needs) {
			free += min(hole.End, window.End).Sub(max(hole.Start, window.Start))
		}
		inPieces = inPieces || free >= length
	}
	switch {
	case !anyUp:
		return model.NoSite
	case feasible < job.Waiting():
		return model.Infeasible
	case lanes < float64(job.Needs.CPUs*job.Waiting()):
		return model.Utilisation
	case inPieces:
		return model.Fragmentation
	default:
		return model.EarlierDecisions
	}
}

// pullForward lets booked jobs use the time that an early finish has freed, if
// they can start at once. Otherwise a site would idle after every wrong guess.
func pullForward(c *calendar) model.Time {
	for _, site := range c.spare {
		for _, b := range slices.Clone(c.byStart) {
			if b.site != site || b.start <= c.Now || c.release(b.job) > c.Now || !c.line(site).FreeAt(c.Now).Covers(b.job.Needs) {
				continue
			}
			c.attempt(func() bool {
				c.lift(b)
				sooner := c.firstFit(b.job, b.tasks, site, timeline.Span{Start: c.Now, End: b.end})
				return sooner.start == c.Now && c.put(sooner)
			})
		}
	}
	return model.Never
}

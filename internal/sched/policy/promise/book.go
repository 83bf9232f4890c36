package promise

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A booker chooses the bookings of one job, and enters them into the plan.
type booker struct {
	*env
	jobs    *jobTable
	pool    *pool
	queue   *queue
	plan    *plan
	rescuer *rescuer
}

// A turn is what a layout allows the job that it has come to.
type turn struct {
	earliest   model.Time // The job's window and parents allow no start before then.
	mayReserve bool       // It gets a booking for later if it cannot start now.
	isSubject  bool       // The layout is made to forecast this job.
	isLast     bool       // No job comes after it in the layout.
}

// bookTask books a job of one task: now if there is room, by a rescue if it is short of
// time, and otherwise where it would end soonest.
func (b *booker) bookTask(j *jobState, t turn) {
	fitsNow := t.earliest == b.Now && b.plan.mayFitNow(j)
	urgent := j.tier.racesDeadline() && b.queue.urgentFrom(j) <= t.earliest
	mayRescue := urgent && (fitsNow || b.deservesSearch(j, t))
	if !fitsNow && !t.mayReserve && !mayRescue {
		return
	}
	b.jobs.refresh(j)
	var best option
	if fitsNow {
		best = b.plan.bestSiteNow(j)
	}
	if mayRescue && best.chance < 1-leastRescueGain {
		best = b.rescuer.rescue(j, t.earliest, best)
	}
	if t.mayReserve {
		if !best.found() {
			best = b.laterStart(j, t)
		} else if best.start == b.Now && !urgent {
			best = b.nowOrFasterSite(j, best)
		}
	}
	if best.found() {
		b.enter(j, best)
	}
}

// deservesSearch reports whether a rescue is looked for on behalf of an urgent job that has no room now.
func (b *booker) deservesSearch(j *jobState, t turn) bool {
	// Each search visits every site. Allowing more in one layout rescues a burst of urgent jobs sooner.
	const mostRescues = 8
	if j.claimsRoom || t.isSubject || t.mayReserve && b.pool.isWide(j) {
		return true
	}
	return b.plan.purpose == toAct && t.earliest == b.Now && j.nextRescue <= b.Now && b.plan.rescues < mostRescues
}

// laterStart returns the place of a task that has to wait. If it would be urgent before
// its turn came, then that is where a rescue is expected to put it.
func (b *booker) laterStart(j *jobState, t turn) option {
	best := b.plan.soonestEnd(j, t.earliest, model.Never)
	urgentFirst := best.start > max(t.earliest, b.queue.urgentFrom(j))
	if urgentFirst && j.tier.racesDeadline() && (b.pool.isWide(j) || t.isSubject) {
		rescued := b.rescuer.rescue(j, b.rescuer.expectedFrom(j, t.earliest), option{})
		if rescued.found() && rescued.start < best.start {
			best = rescued
		}
	}
	// No room is kept idle for a task that would be stopped before it is done.
	if best.found() && j.Late == model.LateStop && b.plan.purpose == toAct {
		if best.start.Add(j.lengthAt(best.site.Site, j.optimistic)) > j.Deadline {
			return option{}
		}
	}
	return best
}

// nowOrFasterSite weighs starting now against waiting for a site where the task would end sooner.
func (b *booker) nowOrFasterSite(j *jobState, now option) option {
	// Where there are deadlines, other work is likely to want the faster site too. So a job
	// with a deadline waits only to be done in half the time, and one without for any gain.
	leastSpeedup := 2.0
	if j.tier == tierUndated {
		leastSpeedup = 1
	}
	here := now.site
	canMoveLater := j.Checkpoints && b.uses(Migration)
	tooSlow := b.pool.fastest > leastSpeedup*here.pace && !canMoveLater
	if !tooSlow && here.Batch == nil {
		return now
	}
	endToBeat := b.Now.Add(j.spanAt(here.Site).Over(leastSpeedup))
	other := b.plan.soonestEnd(j, b.Now, endToBeat)
	if other.found() && other.start.Add(j.spanAt(other.site.Site)) < endToBeat {
		return other
	}
	return now
}

// enter puts a task into the plan at the chosen place.
func (b *booker) enter(j *jobState, o option) {
	if o.needs != 0 {
		b.rescuer.makeRoom(j, o)
	}
	site := o.site.Site
	slip := max(b.plan.slip(j, site, o.start), j.parentSlip)
	wait := predict.WorkerWait(j.Job, site)
	if o.needs == byPausing {
		wait = 0 // It starts on the worker of those that are paused.
	}
	workStarts := o.start.Add(wait + predict.Overhead(j.Job, site, j.saved))
	b.plan.place(j, placement{site: site, start: workStarts, slip: slip, pace: j.PaceAt(site), lanes: 1})

	stop := stopTime(j.Job, o.start)
	if o.start >= stop {
		return
	}
	b.plan.add(j, booking{
		Booking:     model.Booking{Job: j.Job, Site: site, Start: o.start, End: min(o.start.Add(j.spanAt(site)), stop), Width: 1, Tasks: 1},
		taskLength:  j.lengthAt(site, j.likely),
		cautiousEnd: min(o.start.Add(slip+j.lengthAt(site, j.cautious)), stopTime(j.Job, o.start.Add(slip))),
	})
}

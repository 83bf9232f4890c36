package promise

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// The percentiles of a task's length that the keeper plans with.
const (
	lucky    = 0.30 // a job that needs it to be shorter has little hope
	likely   = 0.70 // is booked
	cautious = 0.96 // risk is judged by
)

// An entry is a job and what is believed about it.
type entry struct {
	*model.Job
	forecast                *forecast.Forecast
	recheck                 model.Time // when to see whether that is outdated, even far back in the queue
	weight                  weight
	next                    forecast.Work  // of its next task
	saved                   model.Duration // what next starts from
	lucky, likely, cautious model.Duration // the work of each task
	lead                    model.Duration // before its deadline, from which it is short of time
	leadEpoch               int

	// As of the last layout that gave it a slot:
	laidOut   int
	tier      tier
	slot      slot
	inherited model.Duration // how much later than booked its parents may end

	claims bool       // work is being suspended to make room for it
	rescue model.Time // when to look for a rescue again
	budget budget
	stated *statement // nil unless its outcome will teach the calibration something
}

// entry returns the job's entry, which is made if need be.
func (k *keeper) entry(job *model.Job) *entry {
	e := k.entries[job.ID]
	if e == nil {
		e = &entry{Job: job}
		k.entries[job.ID] = e
		k.refresh(e)
	}
	return e
}

// refresh brings what is believed about a job up to date.
func (k *keeper) refresh(e *entry) {
	e.recheck = k.Now.Add(k.Now.Sub(e.Submitted)/4 + 1)
	switch {
	case e.forecast == nil || k.history.Outdated(e.forecast, e.Job):
		e.forecast = k.history.Forecast(e.Job)
	case e.saved == e.Saved():
		return
	}
	e.saved = e.Saved()
	e.expect(e.forecast.Task.After(e.saved))
	if e.Tasks > 1 {
		e.lucky, e.likely, e.cautious = e.forecast.Average(lucky), e.forecast.Average(likely), e.forecast.Average(cautious)
	}
}

func (e *entry) expect(rest forecast.Remaining) {
	e.next, e.leadEpoch, e.weight = rest.Sliced(), 0, weight{}
	e.lucky, e.likely, e.cautious = rest.Quantile(lucky), rest.Quantile(likely), rest.Quantile(cautious)
}

// demand returns the CPU time that a job's waiting tasks need at speed 1.
func (e *entry) demand() float64 { return float64(e.next.Mean) * float64(e.Needs.CPUs*e.Waiting()) }

// hopeless reports whether a job would need luck even if it started at once at the fastest site.
func (k *keeper) hopeless(e *entry) bool {
	left := float64(e.DeadlineOwner().Deadline.Sub(max(k.Now, e.NotBefore)))
	if e.Tasks > 1 {
		const rope = 2 // a sweep's forecast is soon put right, so it gets more
		return e.demand() > rope*left*k.power && e.forecast.Basis.Known()
	}
	return float64(e.lucky) > left*k.fastest && e.forecast.Basis.Known()
}

// latest returns when a job begins to be short of time: when what is left only
// just covers a rescue, a slow run at an average site, and trying again after a fault.
func (k *keeper) latest(e *entry) model.Time {
	const slowSite, anotherTry = 1.3, 1.5
	switch {
	case e.Deadline == model.Never:
		return model.Never
	case e.Tasks > 1:
		waves := max(1, float64(e.Waiting()*e.Needs.CPUs)/float64(max(1, k.cpus)))
		e.lead = e.cautious.Times(2 * waves / k.usual.Pace)
	case e.leadEpoch != k.epoch:
		margin := slowSite
		if !e.Checkpoints {
			margin += anotherTry * math.Sqrt(1-k.usual.Hazard.Survives(e.next.Mean.Over(k.usual.Pace)))
		}
		e.lead, e.leadEpoch = e.cautious.Times(margin/k.usual.Pace), k.epoch
	}
	return e.Deadline.Add(-e.lead - 3*k.notice/2)
}

// wide reports whether a job needs so much of the pool that it would starve without a booking.
func (k *keeper) wide(e *entry) bool { return 10*e.Needs.CPUs > k.cpus }

func byTurn(a, b *entry) int { return policy.ByDeadline(a.Job, b.Job) }

// enlist notes that a job has tasks to start.
func (k *keeper) enlist(job *model.Job) {
	e := k.entry(job)
	k.refresh(e)
	if k.list(e); job.PreferCost && !slices.Contains(k.thrifty, e) {
		k.thrifty = append(k.thrifty, e)
	}
}

// list adds a job to the waiting ones, if it is one, and reports whether it was not there.
func (k *keeper) list(e *entry) bool {
	i, found := slices.BinarySearchFunc(k.waiting, e, byTurn)
	if found || e.Waiting() == 0 {
		return false
	}
	k.waiting, e.rescue, e.weight = slices.Insert(k.waiting, i, e), k.Now, weight{}
	return true
}

func (k *keeper) delist(e *entry) {
	if i, found := slices.BinarySearchFunc(k.waiting, e, byTurn); found {
		k.waiting = slices.Delete(k.waiting, i, i+1)
	}
}

// front returns as many of the waiting jobs as are looked at in one go.
func (k *keeper) front() []*entry { return k.waiting[:min(len(k.waiting), lookAhead)] }

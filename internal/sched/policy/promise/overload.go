package promise

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// When the waiting jobs cannot all be on time, some give up their turn so that the most others can be.
// This is the rule of Moore and Hodgson: go through the jobs by deadline, and whenever the work so far
// does not fit before a deadline, set aside the job that matters least. A promised job keeps its turn.

// setAsideOverload decides anew which of some jobs, in order of deadline, give up their turn.
func (q *queue) setAsideOverload(jobs []*jobState) {
	for _, j := range jobs {
		j.setAsideFor = nil
	}
	if !q.uses(Triage) {
		return
	}
	var total model.Load
	for _, j := range jobs {
		total = total.Plus(q.summaryOf(j).demand)
	}
	for resource, demand := range total {
		if demand > 0 && q.pool.power[resource] > 0 {
			q.relieve(resource, jobs)
		}
	}
}

// relieve sets jobs aside until the others have enough of one resource.
func (q *queue) relieve(resource int, jobs []*jobState) {
	mattersMore := func(a, b *jobState) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.summary.demand[resource], b.summary.demand[resource]), cmp.Compare(a.ID, b.ID))
	}
	var (
		candidates        []*jobState // The last of them matters least.
		demand, committed float64
		committedUntil    model.Time
	)
	for _, j := range jobs {
		s := q.summaryOf(j)
		if j.isSetAside() || !s.tier.racesDeadline() || s.demand[resource] == 0 || j.PausedByUser {
			continue
		}
		if !j.forecast.Basis.Known() {
			continue // Its demand is only assumed, which is no ground for setting any job aside.
		}
		demand += s.demand[resource]
		if !j.holdsPromise() {
			i, _ := slices.BinarySearchFunc(candidates, j, mattersMore)
			candidates = slices.Insert(candidates, i, j)
		}
		if j.Deadline > committedUntil {
			// What running work takes changes slowly, so it is summed again only for a deadline a quarter further off.
			committed = q.pool.committed(j.Deadline, j.Deadline)[resource]
			committedUntil = j.Deadline.Add(j.Deadline.Sub(q.Now) / 4)
		}
		supply := q.pool.power[resource] * float64(j.Deadline.Sub(q.Now))
		for demand+committed > supply && len(candidates) > 0 {
			last := candidates[len(candidates)-1]
			candidates = candidates[:len(candidates)-1]
			last.setAsideFor = j
			demand -= last.summary.demand[resource]
		}
	}
}

func (j *jobState) isSetAside() bool { return j.setAsideFor != nil }

// holdsPromise reports whether a job's user has been given a promise that still stands. A job on trial has not.
func (j *jobState) holdsPromise() bool {
	return j.Standing.Promised() && j.DeadlineOwner().Verdict.Promised
}

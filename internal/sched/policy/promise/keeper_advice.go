package promise

import (
	"cmp"
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	worthAdvising = 0.05 // gain in chance
	mostSuspects  = 6    // jobs that are tried for being in the way
)

// advise plays through what a user could do for a job at risk, and returns what helps.
func (k *keeper) advise(job *model.Job) (remedies []model.Remedy) {
	e, now := k.entry(job), k.Outlook(job)
	offer := func(r model.Remedy) {
		if r.Chance >= min(*now.Chance+worthAdvising, job.Confidence) {
			remedies = append(remedies, r)
		}
	}
	k.delist(e)
	defer k.list(e)

	if job.NotBefore > k.Now {
		offer(model.Remedy{Kind: model.OpenWindow, Chance: k.amended(*e, func(job *model.Job) { job.NotBefore = k.Now })})
	}
	for _, other := range k.suspects(e) {
		offer(model.Remedy{Kind: model.CancelOther, Job: other.ID, Chance: k.without(other, e)})
	}
	slices.SortStableFunc(remedies, func(a, b model.Remedy) int { return cmp.Compare(b.Chance, a.Chance) })

	if deadline := k.earliestPromise(*e, k.try(e)); deadline != model.Never {
		chance := k.amended(*e, func(job *model.Job) { job.Deadline = deadline })
		remedies = slices.Insert(remedies, 0, model.Remedy{Kind: model.Postpone, Deadline: deadline, Chance: chance})
	}
	return remedies
}

// amended returns the chance that a job would have after a change.
func (k *keeper) amended(e entry, change func(*model.Job)) float64 {
	job := *e.Job
	change(&job)
	e.Job = &job
	t := k.try(&e)
	return t.odds.by(job.Deadline)
}

// suspects returns the jobs that take the most CPU time before a waiting job's deadline.
func (k *keeper) suspects(e *entry) []*entry {
	if e.Waiting() == 0 {
		return nil
	}
	taken := map[*entry]float64{}
	for s := range k.seats {
		if e.MayUse(s.Site()) {
			taken[s.entry] += s.cpuTimeBefore(e.Deadline, k.Now)
		}
	}
	for _, other := range k.front() {
		if other.Deadline <= e.Deadline || e.Standing == model.Standby {
			taken[other] += other.demand()
		}
	}
	delete(taken, e)
	for _, parent := range e.Parents {
		delete(taken, k.entries[parent.ID])
	}
	all := slices.SortedFunc(maps.Keys(taken), func(a, b *entry) int { return cmp.Or(cmp.Compare(taken[b], taken[a]), byTurn(a, b)) })
	return all[:min(len(all), mostSuspects)]
}

// without returns the chance that a job would have if another were gone.
func (k *keeper) without(other, e *entry) float64 {
	k.delist(other)
	defer k.list(other)
	for s := range k.seatsOf(other.Job) {
		defer k.reckon(s)
		k.holdUntil(s, k.Now+1)
		s.safeBy, s.review = s.until, model.Never
	}
	k.layOutWith(e)
	o, _ := k.calibrated(e)
	return o.by(e.Deadline)
}

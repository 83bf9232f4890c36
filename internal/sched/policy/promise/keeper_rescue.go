package promise

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	worthRescuing = 0.02 // the least gain in chance
	mostRescues   = 8    // that one layout looks for beyond its horizon
)

// rescue looks for a better place for a task than the one it has: one that is
// soon free, or one that suspending other work would free.
func (k *keeper) rescue(e *entry, earliest model.Time, have option) option {
	d := &k.draft
	if d.rescues++; d.purpose == toAct {
		const often = 25 // times in what is left of its window
		e.rescue = k.Now.Add(e.Deadline.Sub(k.Now)/often + 1)
		if k.yields > 0 {
			d.wake = min(d.wake, k.Now.Add(e.Deadline.Sub(k.Now)/8))
		}
	}
	best, bar := have, have.chance+worthRescuing
	consider := func(o option) {
		const inTheBush = 0.2 // what it costs to pass up a start now
		if have.sheet != nil && !k.imminent(o.start) {
			o.chance -= inTheBush
		}
		if o.chance > bar {
			best, bar = o, o.chance
		}
	}
	for i := range d.sheets {
		s := &d.sheets[i]
		if !e.open(s.Site) || k.outlasts(e, s.ground) || bar >= 1 {
			continue
		}
		span := min(k.span(e, s.ground), cutoff(e.Job, earliest).Sub(earliest))
		last := e.Deadline.Add(-k.length(e, s.ground, e.lucky) / 2)
		free := k.fit(e, s, earliest, last, span)
		if s.yields > 0 {
			if start := s.rigidLine().Fit(max(earliest, k.Now.Add(k.notice+1)), min(free-1, last), span, e.Needs); start != model.Never {
				chance := k.chance(e, s.ground, start)
				if chance <= bar {
					continue // and later would be no better
				}
				consider(option{sheet: s, start: start, chance: chance - k.pickVictims(e, s, start), evicts: true})
			}
		}
		if free != model.Never && free > k.Now {
			consider(option{sheet: s, start: free, chance: k.chance(e, s.ground, k.doubted(earliest, free)) + worthRescuing/2}) // it bothers nobody
		}
	}
	if d.purpose == toAct {
		e.claims = (e.claims || best.evicts) && best.start > k.Now && k.imminent(best.start) && earliest == k.Now
		e.weight = weight{}
	}
	return best
}

// imminent reports whether a time is as near as suspending takes.
func (k *keeper) imminent(t model.Time) bool { return t <= k.Now.Add(k.notice+1) }

// doubted allows for a wait turning out longer than booked.
func (k *keeper) doubted(earliest, start model.Time) model.Time {
	if k.imminent(start) {
		return start
	}
	return start.Add(start.Sub(earliest) / 2)
}

// makeRoom suspends what an option needs, if it is time to.
func (k *keeper) makeRoom(e *entry, o option) {
	if k.imminent(o.start) && e.Ready(k.Now) {
		k.pickVictims(e, o.sheet, o.start)
		for _, victim := range k.draft.victims {
			k.evict(victim)
		}
	}
}

// pickVictims chooses the seats to suspend so that a task can start at a site
// then, and returns the chance that they lose by it. That is over 1 if none will do.
func (k *keeper) pickVictims(e *entry, s *sheet, start model.Time) (loss float64) {
	d := &k.draft
	away := k.span(e, s.ground)
	if len(d.sheets) > 1 {
		away = min(away, k.trend.length()/2) // it may resume elsewhere
	}
	d.victims = d.victims[:0]
	for _, seat := range s.seats {
		if seat.until > start && seat.entry != e && k.mayYield(seat) && !slices.Contains(d.evicted, seat) {
			if seat.loss = k.loss(seat, away); seat.loss < 1 {
				d.victims = append(d.victims, seat)
			}
		}
	}
	perCPU := func(v *seat) float64 { return v.loss / float64(min(v.Job.Needs.CPUs, e.Needs.CPUs)) }
	slices.SortFunc(d.victims, func(a, b *seat) int { return cmp.Or(cmp.Compare(perCPU(a), perCPU(b)), cmp.Compare(a.ID, b.ID)) })

	free, n := s.line().FreeAt(start), 0
	for ; n < len(d.victims) && !free.Covers(e.Needs); n++ {
		free = free.Plus(d.victims[n].Job.Needs)
	}
	if d.victims = d.victims[:n]; !free.Covers(e.Needs) {
		return 2
	}
	for i := n - 1; i >= 0; i-- { // a later, larger victim may have made an earlier one needless
		if spared := free.Minus(d.victims[i].Job.Needs); spared.Covers(e.Needs) {
			free, d.victims = spared, slices.Delete(d.victims, i, i+1)
		} else {
			loss += d.victims[i].loss
		}
	}
	return loss
}

// mayYield reports whether a seat can be suspended, and has done enough since it resumed to be worth saving.
func (k *keeper) mayYield(s *seat) bool {
	return k.suspendable(s.Job) && s.Suspendable() && k.Now.Sub(s.Start) > 2*s.Job.CheckpointCost
}

// loss returns the chance that a seat loses by being away for so long, or 1 if that would break its promise.
func (k *keeper) loss(s *seat, away model.Duration) float64 {
	const bother = 0.003 // so that fewer victims are better
	if s.Job.Deadline == model.Never {
		return bother
	}
	away += 4 * s.Job.CheckpointCost
	left, pace := s.Job.Deadline.Sub(s.reckoned), s.Job.PaceAt(s.Site())
	if s.Job.Waiting() > 0 { // the rest of its sweep comes after it
		left -= model.Millis(s.entry.demand() / k.power)
	}
	now, then := s.rest.Within(left.Times(pace)), s.rest.Within((left - away).Times(pace))
	if s.Job.Standing.Promised() && now >= s.Job.Confidence && then < s.Job.Confidence {
		return 1
	}
	// It may be away for longer, which matters less the more slack it has.
	squeeze := float64(away) / float64(away+max(0, s.Job.Deadline.Sub(s.safeBy)))
	return bother + now - then + then*squeeze*squeeze/2*min(1, 4*float64(away)/float64(s.until.Sub(k.Now)))
}

// rescueFrom returns when a rescue of a waiting job is expected.
func (k *keeper) rescueFrom(e *entry, earliest model.Time) model.Time {
	if k.draft.purpose == toAct {
		return max(earliest, k.Now+1)
	}
	return max(earliest, k.Now+1, k.latest(e))
}

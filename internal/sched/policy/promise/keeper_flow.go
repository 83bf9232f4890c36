package promise

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Far back in a long queue, single bookings say little. There the work ahead is
// taken for a fluid, which flows off through what the running work leaves free.

// packing is the share of the CPUs that a full queue keeps busy.
const packing = 0.9

// supply returns the work that the pool can do from now until a time.
func (k *keeper) supply(until model.Time) float64 { return max(1, k.power*float64(until.Sub(k.Now))) }

// cpuTimeBefore returns the CPU time that a seat is expected to take from now until a time.
func (s *seat) cpuTimeBefore(t, now model.Time) float64 {
	return float64(s.Job.Needs.CPUs) * float64(max(0, min(s.until, t).Sub(now)))
}

// committed returns how much of the supply until a time goes to running work
// that would not make way for a job with that deadline.
func (k *keeper) committed(until, deadline model.Time) (work float64) {
	for s := range k.seats {
		if s.Job.Deadline <= deadline || !k.suspendable(s.Job) {
			work += s.cpuTimeBefore(until, k.Now)
		}
	}
	return work * k.usual.Pace
}

// drained returns when so much work has flowed off, if running work that is due after a deadline makes way.
func (k *keeper) drained(work float64, deadline model.Time) model.Time {
	const rounds = 7
	at := k.Now
	for range rounds {
		at = k.Now.Add(model.Millis((work/packing + k.committed(at, deadline)) / k.power))
	}
	return at
}

// place makes sure that a waiting job has a slot in the last layout, however far back it is.
func (k *keeper) place(e *entry) {
	if e.laidOut == k.draft.serial || e.Waiting() == 0 {
		return
	}
	earliest, _ := k.earliest(e, k.placeParent)
	var ahead float64
	e.tier = k.tier(e)
	turn, _ := slices.BinarySearchFunc(k.waiting, e, byTurn)
	for i, other := range k.waiting {
		if w := k.weigh(other); w.opens < e.Deadline && (w.tier < e.tier || w.tier == e.tier && i < turn) {
			if other.recheck <= k.Now {
				k.refresh(other)
			}
			ahead += k.weigh(other).demand
		}
	}
	e.slot, e.laidOut = k.behind(ahead, e, earliest), k.draft.serial
}

// placeParent leaves the queue out, since the work ahead of the child stands for it.
func (k *keeper) placeParent(e *entry) {
	if e.laidOut != k.draft.serial {
		earliest, _ := k.earliest(e, k.placeParent)
		e.slot, e.laidOut = k.anywhere(e, earliest), k.draft.serial
	}
}

// anywhere returns a slot on average CPUs.
func (k *keeper) anywhere(e *entry, start model.Time) slot {
	return slot{origin: start, slip: e.inherited, pace: k.usual.Pace, lanes: max(1, min(e.Waiting(), k.cpus/e.Needs.CPUs))}
}

// behind returns the slot of a job that starts once so much work has flowed off.
func (k *keeper) behind(ahead float64, e *entry, earliest model.Time) slot {
	if k.cpus == 0 || !slices.ContainsFunc(k.Sites, e.open) {
		return nowhere
	}
	turn := k.drained(ahead, model.Never)
	s := k.anywhere(e, max(turn, earliest))
	if e.Tasks == 1 && e.tier < forlorn {
		// It starts no sooner than it has room, and no later than a rescue would give it that.
		s.origin = max(s.origin, k.firstToEnd(e, earliest, model.Never).start)
		if from := k.rescueFrom(e, earliest); from < s.origin && k.yields > 0 {
			if o := k.rescue(e, from, option{}); o.sheet != nil {
				s.origin = min(s.origin, max(o.start, k.drained(ahead, e.Deadline)))
			}
		}
	}
	if s.origin < turn {
		s.slip = max(s.slip, s.origin.Sub(earliest)/4)
	} else {
		s.slip = max(s.slip, turn.Add(turn.Sub(k.Now)/2).Sub(s.origin))
	}
	return s
}

// swamped returns a promised job that is due after a large newcomer, and before
// whose deadline the pool would then have more to do than is safe. It stands in
// for the layout where that is too short or too vague to tell.
func (k *keeper) swamped(newcomer *entry) *entry {
	const toCome = 0.4 // of a crowded pool's time is left for jobs that are yet to come
	crowding := k.crowding()
	if float64(len(k.waiting)) <= (1-crowding)*float64(k.draft.horizon) || newcomer.demand() < crowding*k.trend.size() {
		return nil
	}
	due, next := newcomer.demand(), newcomer.Deadline+1
	for _, e := range k.front() {
		if e.Standing != model.Standby && e.Deadline > k.Now {
			due += e.demand()
		}
		if !e.Standing.Promised() || e.Deadline < next || k.hopeless(e) {
			continue
		}
		if due+k.committed(e.Deadline, e.Deadline) > (1-toCome*crowding)*k.supply(e.Deadline) {
			return e
		}
		next = e.Deadline.Add(e.Deadline.Sub(k.Now) / 4) // the answer changes slowly
	}
	return nil
}

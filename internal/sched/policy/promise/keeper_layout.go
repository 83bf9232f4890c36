package promise

import (
	"slices"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A purpose is what a layout is made for. It decides how many jobs may hold room.
type purpose int

const (
	toAct      purpose = iota // what starts or is suspended now
	toForecast                // when each job will start
	toShow
)

// horizon returns how many jobs get a booking for later. Each costs a search of
// every site, and a far booking idles room for a start that seldom comes as planned.
func (p purpose) horizon(sites int) int {
	switch p {
	case toAct:
		return max(3, 12/max(1, sites))
	case toForecast:
		return max(8, 96/max(1, sites))
	default:
		return 200
	}
}

// reach returns how many jobs a forecast looks at one by one.
func (d *draft) reach() int { return 3 * d.horizon }

const (
	undatedHorizon = 4    // jobs without a deadline, or past it, that may hold room
	wideHorizon    = 40   // for wide jobs
	lookAhead      = 1000 // jobs that are searched for one that can start now
)

// A slot is where a layout puts a job, boiled down to a line: with so much work
// along its longest lane, the job ends at origin + work/pace.
type slot struct {
	site   *model.Site // nil for many, or beyond the horizon
	origin model.Time  // Never if the job has no place
	slip   model.Duration
	pace   float64
	lanes  int
}

var nowhere = slot{origin: model.Never, pace: 1, lanes: 1}

// A tier is a part of the queue. Within each, the job that is due soonest goes first.
type tier int

const (
	claimants tier = iota // room is being made for them, or they were promised that they would lead
	standing              // promised, or harmless to promises
	standby
	forlorn // with little hope of their deadline, so that one late job does not make the next late too
	undated
	tiers
)

func (k *keeper) tier(e *entry) tier {
	switch {
	case e.Deadline == model.Never:
		return undated
	case e.DeadlineOwner().Deadline <= k.Now, k.off != Triage && k.hopeless(e):
		return forlorn
	case e.claims, e.Standing == model.Leading:
		return claimants
	case e.Standing == model.Standby:
		return standby
	default:
		return standing
	}
}

// layOut books the waiting jobs over the running attempts, tier by tier.
func (k *keeper) layOut(p purpose, subject *entry) {
	d := k.clearDraft(p)
	d.subject = subject
	k.lineUp()
	if p == toAct {
		d.order = d.order[:k.lastToAct()+1]
	} else if len(d.order) > d.reach() {
		if d.order = d.order[:d.reach()]; subject != nil && !slices.Contains(d.order, subject) {
			return // it is too far back for bookings to tell
		}
	}
	orphans := d.order[:0] // that came before their parents, which are always older
	for i, e := range d.order {
		if d.behind = len(d.order) - 1 - i; !k.book(e) {
			orphans = append(orphans, e)
		}
	}
	slices.SortFunc(orphans, func(a, b *entry) int { return policy.ByArrival(a.Job, b.Job) })
	for _, e := range orphans {
		k.book(e)
	}
}

// lineUp puts the front of the queue into the draft's order.
func (k *keeper) lineUp() {
	d := &k.draft
	dated := sort.Search(len(k.waiting), func(i int) bool { return k.waiting[i].Deadline == model.Never })
	overdue := sort.Search(dated, func(i int) bool { return k.waiting[i].Deadline > k.Now })
	front := k.waiting[overdue:min(dated, overdue+lookAhead)]
	// A step that is behind time keeps its turn for as long as its pipeline has hope.
	lagging := func(e *entry) bool { return e.PipelineJob != nil && e.Deadline <= k.Now && k.tier(e) < forlorn }
	var behind []*entry
	for _, e := range k.waiting[:overdue] {
		if len(behind) < lookAhead && lagging(e) {
			behind = append(behind, e)
		}
	}
	later := k.waiting[overdue+len(front) : dated]
	if behind != nil {
		front = append(behind, front...)
	}
	var present [tiers]bool
	for _, e := range front {
		e.tier = k.weigh(e).tier
		present[e.tier] = true
	}
	for r := range undated {
		for i := 0; present[r] && i < len(front); i++ {
			if front[i].tier == r {
				d.order = append(d.order, front[i])
			}
		}
	}
	for _, rest := range [...][]*entry{later, k.waiting[:overdue], k.waiting[dated:]} {
		for _, e := range rest[:min(len(rest), max(0, lookAhead/2+len(front)-len(d.order)))] {
			if !lagging(e) {
				e.tier, d.order = k.weigh(e).tier, append(d.order, e)
			}
		}
	}
}

// lastToAct returns the place in the order of the last job that might start or
// be rescued now, or -1. Bookings behind it would change nothing.
func (k *keeper) lastToAct() int {
	d, last := &k.draft, -1
	for i, e := range d.order {
		if e.tier < forlorn && k.yields > 0 {
			if at := max(e.rescue, k.latest(e), e.NotBefore); at > k.Now {
				d.wake = min(d.wake, at)
			} else {
				last = i
			}
		}
		if d.room.Covers(e.Needs) && e.Ready(k.Now) || e.claims {
			last = i
		}
	}
	return last
}

// book finds a job its slot and takes it. It reports false if its parents have none yet.
func (k *keeper) book(e *entry) bool {
	d := &k.draft
	if d.holds >= 2*d.horizon && !d.room.Covers(e.Needs) && e.rescue > k.Now && !k.wide(e) {
		return true
	}
	earliest, known := k.earliest(e, nil)
	if !known {
		return false
	}
	first := len(d.bookings)
	if e.Tasks > 1 {
		k.bookSweep(e, earliest, k.mayHold(e, earliest))
	} else {
		k.bookTask(e, earliest, k.mayHold(e, earliest))
	}
	if last := len(d.bookings) - 1; last >= first && d.bookings[last].Start > k.Now {
		d.holds++
		d.heldIdle = d.heldIdle || earliest == k.Now && d.room.Covers(e.Needs)
	}
	return true
}

// mayHold reports whether a job that cannot start now gets a booking for later.
func (k *keeper) mayHold(e *entry, earliest model.Time) bool {
	const few = 4 // seats
	d, horizon := &k.draft, k.draft.horizon
	switch {
	case e.tier == claimants:
		return true
	case e.tier == forlorn && e.Late == model.LateStop:
		return false
	case e.tier >= forlorn && d.purpose == toAct:
		return d.holds < undatedHorizon
	case e.tier >= forlorn:
		return d.holds < horizon
	case d.purpose == toAct && earliest.Sub(k.Now) > k.trend.length() && !k.wide(e) && k.seated > few:
		return false // room will turn up by then
	default:
		return d.holds < horizon || d.holds < wideHorizon && k.wide(e) || d.holds < 2*horizon && k.latest(e) <= earliest
	}
}

// earliest returns when a job can first start, as far as its window and its
// parents go. That is not known unless its waiting parents have their slots,
// which place gives them if it is not nil.
func (k *keeper) earliest(e *entry, place func(*entry)) (at model.Time, known bool) {
	at = max(k.Now, e.NotBefore)
	safeBy := at
	for _, job := range e.Parents {
		at = max(at, k.Now+1)
		for s := range k.seatsOf(job) {
			at, safeBy = max(at, s.until), max(safeBy, s.safeBy)
		}
		if job.Waiting() == 0 {
			continue
		}
		parent := k.entries[job.ID]
		if place != nil {
			place(parent)
		} else if parent.laidOut != k.draft.serial {
			return 0, false
		}
		s := parent.slot
		waves := float64(predict.CeilDiv(job.Waiting(), s.lanes)) / s.pace
		at, safeBy = max(at, s.origin.Add(parent.likely.Times(waves))), max(safeBy, s.origin.Add(s.slip+parent.cautious.Times(waves)))
	}
	e.inherited = max(0, safeBy.Sub(at))
	return at, true
}

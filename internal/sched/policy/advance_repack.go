package policy

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// Bag-of-tasks rescheduling (BoT-R) books jobs again in the order in which they
// may start, instead of that in which they came. It works on trial, and is kept
// only if every job still ends by its deadline.

func byWindow(a, b *model.Job) int {
	return cmp.Or(cmp.Compare(max(a.NotBefore, a.Submitted), max(b.NotBefore, b.Submitted)), ByDeadline(a, b))
}

// liftMovable lifts the bookings that match, and returns them in order of their
// windows. One that is late already stays, since it would fit nowhere, and so
// does one that another job waits for.
func liftMovable(c *calendar, match func(*booking) bool) (lifted []*booking) {
	for _, b := range c.byStart {
		if b.end <= c.due(b.job) && match(b) && !c.awaited[b.job] {
			lifted = append(lifted, b)
		}
	}
	for _, b := range slices.Backward(lifted) {
		c.lift(b)
	}
	slices.SortStableFunc(lifted, func(a, b *booking) int { return byWindow(a.job, b.job) })
	return lifted
}

// repackAround makes room for a job that fits nowhere, by booking it and all
// that overlaps its window again.
func repackAround(c *calendar, job *model.Job) bool {
	start, end, place := c.release(job), c.due(job), bestHole(leastLeadingIdle)
	lifted := liftMovable(c, func(b *booking) bool { return b.start < end && start < b.end })
	putBack := func(bookings []*booking) bool {
		return !slices.ContainsFunc(bookings, func(b *booking) bool { return !c.put(place(c, b.job, b.tasks, c.due(b.job))) })
	}
	turn, _ := slices.BinarySearchFunc(lifted, job, func(b *booking, job *model.Job) int { return byWindow(b.job, job) })
	return putBack(lifted[:turn]) && c.book(job, place, end) && putBack(lifted[turn:])
}

// The periodic trigger's constants.
const (
	checkEvery = model.Minute
	stripSlots = 90
	leastUsage = 0.30 // below it a repack is needless
	mostUsage  = 0.95 // above it there is no room for one
)

// periodic is the repair that looks for fragmented strips of time, and repacks them.
type periodic struct {
	next    model.Time
	checked int // the ledger's version at the last check
}

func (p *periodic) repair(c *calendar) model.Time {
	pullForward(c)
	if c.version == p.checked {
		return model.Never
	}
	if c.Now < p.next {
		return p.next
	}
	repackStrips(c)
	p.next, p.checked = c.Now.Add(checkEvery), c.version
	return model.Never
}

// measure returns the holes of all lanes in a span, the number of lanes, and how much of their time is used.
func measure(c *calendar, span timeline.Span) (reading timeline.Reading, lanes int, usage float64) {
	for _, site := range c.Sites {
		if site.Up() {
			reading.Measure(c.line(site), span)
			lanes += site.Capacity.CPUs
		}
	}
	return reading, lanes, 1 - reading.Free/float64(lanes)/float64(span.Length())
}

func repackStrips(c *calendar) {
	if len(c.byStart) == 0 {
		return
	}
	all := timeline.Span{Start: max(c.Now, c.byStart[0].start)}
	var booked float64
	for _, b := range c.byStart {
		all.End, booked = max(all.End, b.end), booked+float64(b.end.Sub(b.start))
	}
	if _, lanes, usage := measure(c, all); len(c.byStart) <= lanes || usage < leastUsage {
		return
	}
	gapSize := booked / float64(len(c.byStart))

	const length = model.Time(stripSlots * predict.TimeSlot)
	for i := len(c.before(all.Start)); i < len(c.byStart); { // strips in which nothing starts have nothing to move
		start := c.byStart[i].start - (c.byStart[i].start-all.Start)%length
		strip := timeline.Span{Start: start, End: start + length}
		before, lanes, usage := measure(c, strip)
		if leastUsage <= usage && usage <= mostUsage && before.Holes > lanes && before.Free/float64(before.Holes) < gapSize {
			c.attempt(func() bool {
				const rounding = 1e-9
				placed := repackStrip(c, strip)
				after, _, _ := measure(c, strip)
				return placed && after.Score < before.Score-rounding
			})
		}
		i = len(c.before(strip.End))
	}
}

// repackStrip fills the fragmented sites again one by one, the fastest first,
// and reports whether every job found a place.
func repackStrip(c *calendar, strip timeline.Span) bool {
	sites := slices.DeleteFunc(slices.Clone(c.Sites), func(s *model.Site) bool { return !s.Up() || !fragmented(c.line(s), strip) })
	slices.SortStableFunc(sites, func(a, b *model.Site) int { return cmp.Compare(b.Speed, a.Speed) })
	left := liftMovable(c, func(b *booking) bool {
		return strip.Start <= b.start && b.end <= strip.End && slices.Contains(sites, b.site)
	})
	for _, site := range sites {
		left = slices.DeleteFunc(left, func(b *booking) bool {
			window := timeline.Span{Start: max(strip.Start, c.release(b.job)), End: min(strip.End, c.due(b.job))}
			return c.put(c.firstFit(b.job, b.tasks, site, window))
		})
	}
	return len(left) == 0
}

// fragmented reports whether some lane has a hole that ends before the strip does.
func fragmented(line *timeline.Timeline, strip timeline.Span) bool {
	was := 0
	for _, free := range line.Levels(strip) {
		if free.CPUs < was {
			return true
		}
		was = max(free.CPUs, 0)
	}
	return false
}

package papers

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/calendar"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// Bag-of-tasks rescheduling (BoT-R) books jobs again in the order in which they
// may start, instead of that in which they came. It works on trial, and is kept
// only if every job still ends by its deadline.

func byWindow(a, b *model.Job) int {
	return cmp.Or(cmp.Compare(max(a.NotBefore, a.Submitted), max(b.NotBefore, b.Submitted)), policy.ByDeadline(a, b))
}

// removeMovable removes the bookings that match, and returns them in order of their
// windows. One that is late already stays, since it would fit nowhere, and so
// does one that another job waits for.
func removeMovable(c *calendar.Calendar, match func(*calendar.Booking) bool) (removed []*calendar.Booking) {
	for _, b := range c.ByStart {
		if b.End <= c.LatestEnd(b.Job) && match(b) && !c.HasChildren[b.Job] {
			removed = append(removed, b)
		}
	}
	for _, b := range slices.Backward(removed) {
		c.Remove(b)
	}
	slices.SortStableFunc(removed, func(a, b *calendar.Booking) int { return byWindow(a.Job, b.Job) })
	return removed
}

// repackAround makes room for a job that fits nowhere, by booking it and all
// that overlaps its window again.
func repackAround(c *calendar.Calendar, job *model.Job) bool {
	start, end, place := c.EarliestStart(job), c.LatestEnd(job), bestHole(leastLeadingIdle)
	removed := removeMovable(c, func(b *calendar.Booking) bool { return b.Start < end && start < b.End })
	putBack := func(bookings []*calendar.Booking) bool {
		return !slices.ContainsFunc(bookings, func(b *calendar.Booking) bool { return !c.Put(place(c, b.Job, b.Tasks, c.LatestEnd(b.Job))) })
	}
	turn, _ := slices.BinarySearchFunc(removed, job, func(b *calendar.Booking, job *model.Job) int { return byWindow(b.Job, job) })
	return putBack(removed[:turn]) && c.Book(job, place, end) && putBack(removed[turn:])
}

// These say when and what the periodic variants repack.
const (
	checkEvery = model.Minute // more often would find holes sooner, and cost more time
	stripSlots = 90           // slots that are repacked together; more move more jobs, and fail more often
	leastUsage = 0.30         // a strip that is less used has room without a repack
	mostUsage  = 0.95         // a strip that is more used has no room to gain
)

// periodic is the repair that looks for fragmented strips of time, and repacks them.
type periodic struct {
	next    model.Time
	checked int // the ledger's version at the last check
}

func (p *periodic) repair(c *calendar.Calendar) model.Time {
	pullForward(c)
	if c.Version == p.checked {
		return model.Never
	}
	if c.Now < p.next {
		return p.next
	}
	repackStrips(c)
	p.next = c.Now.Add(checkEvery)
	p.checked = c.Version
	return model.Never
}

// measure returns the holes of all lanes in a span, the number of lanes, and how much of their time is used.
func measure(c *calendar.Calendar, span timeline.Span) (reading timeline.Reading, lanes int, usage float64) {
	for _, site := range c.Sites {
		if site.Up() {
			reading.Measure(c.Timeline(site), span)
			lanes += site.Capacity.CPUs
		}
	}
	return reading, lanes, 1 - reading.Free/float64(lanes)/float64(span.Length())
}

func repackStrips(c *calendar.Calendar) {
	if len(c.ByStart) == 0 {
		return
	}
	all := timeline.Span{Start: max(c.Now, c.ByStart[0].Start)}
	var booked float64
	for _, b := range c.ByStart {
		all.End = max(all.End, b.End)
		booked += float64(b.End.Sub(b.Start))
	}
	if _, lanes, usage := measure(c, all); len(c.ByStart) <= lanes || usage < leastUsage {
		return
	}
	gapSize := booked / float64(len(c.ByStart))

	const length = model.Time(stripSlots * predict.TimeSlot)
	for i := len(c.StartingBefore(all.Start)); i < len(c.ByStart); { // strips in which nothing starts have nothing to move
		start := c.ByStart[i].Start - (c.ByStart[i].Start-all.Start)%length
		strip := timeline.Span{Start: start, End: start + length}
		before, lanes, usage := measure(c, strip)
		if leastUsage <= usage && usage <= mostUsage && before.Holes > lanes && before.Free/float64(before.Holes) < gapSize {
			c.Try(func() bool {
				const rounding = 1e-9
				placed := repackStrip(c, strip)
				after, _, _ := measure(c, strip)
				return placed && after.Score < before.Score-rounding
			})
		}
		i = len(c.StartingBefore(strip.End))
	}
}

// repackStrip fills the fragmented sites again one by one, the fastest first,
// and reports whether every job found a place.
func repackStrip(c *calendar.Calendar, strip timeline.Span) bool {
	sites := slices.DeleteFunc(slices.Clone(c.Sites), func(s *model.Site) bool { return !s.Up() || !fragmented(c.Timeline(s), strip) })
	slices.SortStableFunc(sites, func(a, b *model.Site) int { return cmp.Compare(b.Speed, a.Speed) })
	left := removeMovable(c, func(b *calendar.Booking) bool {
		return strip.Start <= b.Start && b.End <= strip.End && slices.Contains(sites, b.Site)
	})
	for _, site := range sites {
		left = slices.DeleteFunc(left, func(b *calendar.Booking) bool {
			window := timeline.Span{Start: max(strip.Start, c.EarliestStart(b.Job)), End: min(strip.End, c.LatestEnd(b.Job))}
			return c.Put(c.FirstFit(b.Job, b.Tasks, site, window))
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

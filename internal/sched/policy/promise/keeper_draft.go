package promise

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// A draft is a layout in the making. Its memory is reused from one to the next.
type draft struct {
	serial   int // counts layouts
	purpose  purpose
	horizon  int
	subject  *entry  // of a forecast
	sheets   []sheet // by site
	bookings []block
	evicted  []*seat
	order    []*entry
	victims  []*seat // of the rescue at hand

	room     model.Resources // the most that any site still has free now
	behind   int             // jobs in the order after the one at hand
	holds    int             // jobs that have a booking for later
	rescues  int             // that were looked for
	heldIdle bool            // a job that has room now was kept waiting
	wake     model.Time
}

// A block is a booking that also says how long one of its tasks is expected to take, and how late it may end.
type block struct {
	model.Booking
	length model.Duration
	safeBy model.Time
}

// A sheet is one site's part of a draft. Its lines are copied from the ground only when they are needed.
type sheet struct {
	*ground
	free  model.Resources // now
	guard model.Time      // the latest that its first promised booking can safely start

	lines  [2]timeline.Timeline
	copied [2]bool
	spans  []span
	drawn  [2]int // how many of the spans are on each line
}

// A span is capacity that a draft takes, or gives back if Needs is negative.
type span struct {
	start, end model.Time
	needs      model.Resources
	rigid      bool // it counts on the rigid line too
}

func (k *keeper) clearDraft(p purpose) *draft {
	d := &k.draft
	*d = draft{
		serial: d.serial + 1, purpose: p, sheets: d.sheets, wake: model.Never,
		bookings: d.bookings[:0], evicted: d.evicted[:0], order: d.order[:0], victims: d.victims,
	}
	for i := range k.grounds {
		if i == len(d.sheets) {
			d.sheets = append(d.sheets, sheet{})
		}
		s := &d.sheets[i]
		s.ground, s.free, s.guard = &k.grounds[i], k.grounds[i].Free, model.Never
		s.copied, s.spans, s.drawn = [2]bool{}, s.spans[:0], [2]int{}
	}
	d.horizon = p.horizon(len(k.grounds))
	d.measureRoom()
	return d
}

func (d *draft) measureRoom() {
	d.room = model.Resources{}
	for i := range d.sheets {
		if s := &d.sheets[i]; s.Up() {
			d.room = d.room.Max(s.free)
		}
	}
}

// line returns the site's free capacity over time.
func (s *sheet) line() *timeline.Timeline { return s.drawOn(0, &s.busy) }

// rigidLine returns what would be free if all that can be suspended were.
func (s *sheet) rigidLine() *timeline.Timeline { return s.drawOn(1, &s.rigid) }

func (s *sheet) drawOn(which int, base *timeline.Timeline) *timeline.Timeline {
	if len(s.spans) == 0 {
		return base
	}
	line := &s.lines[which]
	if !s.copied[which] {
		s.copied[which] = true
		line.CopyFrom(base)
	}
	for _, span := range s.spans[s.drawn[which]:] {
		if which == 0 || span.rigid {
			line.Take(span.start, span.end, span.needs)
		}
	}
	s.drawn[which] = len(s.spans)
	return line
}

// take enters a booking.
func (k *keeper) take(e *entry, b block) {
	d, s := &k.draft, &k.draft.sheets[b.Site.Index]
	d.bookings = append(d.bookings, b)
	s.spans = append(s.spans, span{b.Start, b.End, b.Needs(), true})
	if b.Start == k.Now {
		s.free = s.free.Minus(b.Needs())
		d.measureRoom()
		return
	}
	if e.Standing.Promised() {
		waves := model.Duration(b.Tasks / b.Width)
		s.guard = min(s.guard, e.Deadline.Add(-waves*k.length(e, s.ground, e.cautious)))
	}
}

// untake takes back the bookings from first on.
func (k *keeper) untake(first int) {
	d := &k.draft
	for _, b := range d.bookings[first:] {
		s := &d.sheets[b.Site.Index]
		if s.spans = append(s.spans, span{b.Start, b.End, b.Needs().Times(-1), true}); b.Start == k.Now {
			s.free = s.free.Plus(b.Needs())
		}
	}
	d.bookings = d.bookings[:first]
	d.measureRoom()
}

// evict notes that a seat is to be suspended.
func (k *keeper) evict(victim *seat) {
	d, s := &k.draft, &k.draft.sheets[victim.Site().Index]
	d.evicted = append(d.evicted, victim)
	s.spans = append(s.spans, span{k.saveEnds(victim), victim.until, victim.Job.Needs.Times(-1), false})
}

// slip returns how much later than booked a task may start, if the work before it overruns.
// Each piece of that work counts as far as the task cannot get by without its room.
func (k *keeper) slip(e *entry, site *model.Site, start model.Time) (slip model.Duration) {
	if start == k.Now || k.draft.purpose == toAct {
		return 0
	}
	weigh := func(end, safeBy model.Time, needs model.Resources) {
		if end <= start && start < safeBy {
			share := 2 / float64(2+site.Capacity.Minus(needs).Holds(e.Needs))
			slip = max(slip, safeBy.Sub(start).Times(share))
		}
	}
	for _, s := range k.ground(site).seats {
		weigh(s.until, s.safeBy, s.Job.Needs)
	}
	for i := range k.draft.bookings {
		if b := &k.draft.bookings[i]; b.Site == site {
			weigh(b.End, b.safeBy, b.Needs())
		}
	}
	return slip
}

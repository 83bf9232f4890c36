// Package timeline keeps one site's free CPUs, memory and GPUs over time, and
// finds the holes in them. It knows only times and amounts, not whose they are.
//
// Spans are half-open. Queries change nothing. A change takes time logarithmic
// in the number of spans, and so does each hole that a query looks at.
package timeline

import (
	"iter"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Timeline is free capacity over time. It may be overbooked, and is then
// simply not free. The zero value is ready for Reset or CopyFrom.
type Timeline struct {
	capacity model.Resources // the site's capacity, less held
	held     model.Resources // what the spans that start at Always take
	tree
}

// Always is before any instant. A span that starts there costs half as much as another.
const Always = -model.Never

// New returns a timeline that is all free.
func New(capacity model.Resources) *Timeline {
	t := new(Timeline)
	t.Reset(capacity)
	return t
}

// Reset makes the timeline all free, and keeps its memory for reuse.
func (t *Timeline) Reset(capacity model.Resources) {
	*t = Timeline{capacity: capacity, tree: tree{steps: append(t.steps[:0], step{})}}
}

// CopyFrom makes the timeline an independent copy of other.
func (t *Timeline) CopyFrom(other *Timeline) {
	*t = Timeline{other.capacity, other.held, tree{append(t.steps[:0], other.steps...), other.root, other.spare}}
}

// Resize changes the capacity, and keeps what is taken.
func (t *Timeline) Resize(capacity model.Resources) { t.capacity = capacity.Minus(t.held) }

// Take sets need aside from start to end.
func (t *Timeline) Take(start, end model.Time, need model.Resources) {
	t.Give(start, end, need.Times(-1))
}

// Give undoes a Take.
func (t *Timeline) Give(start, end model.Time, need model.Resources) {
	switch {
	case start >= end:
		return
	case start == Always:
		t.capacity, t.held = t.capacity.Plus(need), t.held.Minus(need)
	default:
		t.root = t.add(t.root, start, need)
	}
	t.root = t.add(t.root, end, need.Times(-1))
}

// FreeAt returns what is free at an instant.
func (t *Timeline) FreeAt(at model.Time) model.Resources {
	free := t.capacity
	for n := t.root; n != none; {
		s := &t.steps[n]
		n = s.left
		if s.at <= at {
			free = free.Plus(t.steps[s.left].total).Plus(s.change)
			n = s.right
		}
	}
	return free
}

// Least returns what is free all the way from start to end.
func (t *Timeline) Least(start, end model.Time) model.Resources {
	return t.least(t.root, t.capacity, -model.Never, model.Never, Span{start, end}, t.FreeAt(start))
}

// least lowers found to the least that is free after any step inside span.
// The steps below n lie between first and last, and before is free ahead of them.
func (t *Timeline) least(n ref, before model.Resources, first, last model.Time, span Span, found model.Resources) model.Resources {
	s := &t.steps[n]
	switch {
	case n == none || last <= span.Start || first >= span.End:
		return found
	case span.Start < first && last < span.End:
		return found.Min(before.Plus(s.low))
	}
	here := before.Plus(t.steps[s.left].total).Plus(s.change)
	if span.Start < s.at && s.at < span.End {
		found = found.Min(here)
	}
	found = t.least(s.left, before, first, s.at-1, span, found)
	return t.least(s.right, here, s.at+1, last, span, found)
}

// Levels yields what is free at the start of a window, and after each change within it.
func (t *Timeline) Levels(window Span) iter.Seq2[model.Time, model.Resources] {
	return func(yield func(model.Time, model.Resources) bool) {
		free := t.FreeAt(window.Start)
		var walk func(n ref) bool
		walk = func(n ref) bool {
			switch s := &t.steps[n]; {
			case n == none:
				return true
			case s.at <= window.Start:
				return walk(s.right)
			case s.at >= window.End:
				return walk(s.left)
			case !walk(s.left):
				return false
			default:
				free = free.Plus(s.change)
				return yield(s.at, free) && walk(s.right)
			}
		}
		if yield(window.Start, free) {
			walk(t.root)
		}
	}
}

// Span is a stretch of time. A hole that never closes ends at model.Never.
type Span struct{ Start, End model.Time }

// Length returns how long the span lasts.
func (s Span) Length() model.Duration { return s.End.Sub(s.Start) }

// Holes yields, in order, the longest spans in which need is free and that
// overlap window. They are whole, but none starts before now.
func (t *Timeline) Holes(now model.Time, window Span, need model.Resources) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		at := max(now, window.Start)
		start := t.firstFree(at, need)
		if start == at {
			start = max(now, t.openSince(at, need))
		}
		for max(start, at) < window.End {
			end := t.next(t.root, t.capacity, max(start, at), need, false)
			if !yield(Span{start, end}) {
				return
			}
			start = t.next(t.root, t.capacity, end, need, true)
		}
	}
}

// Fit returns the earliest start, from earliest to latest, at which need is
// free for length; or model.Never if there is none.
func (t *Timeline) Fit(earliest, latest model.Time, length model.Duration, need model.Resources) model.Time {
	f := fitSearch{t: t, earliest: earliest, latest: latest, length: max(length, 1), need: need, start: model.Never}
	if t.capacity.Covers(need) {
		f.start = earliest
	}
	f.walk(t.root, t.capacity)
	if f.start > latest {
		return model.Never
	}
	return f.start
}

// fitSearch is one walk through the steps in search of a long enough hole.
type fitSearch struct {
	t                *Timeline
	earliest, latest model.Time
	length           model.Duration
	need             model.Resources
	start            model.Time // of the hole that the walk is in; Never between holes
}

// walk passes the steps below n, and reports whether the search is over.
func (f *fitSearch) walk(n ref, before model.Resources) bool {
	for n != none {
		s := &f.t.steps[n]
		if !s.reaches(before, f.need, f.start == model.Never) {
			return false
		}
		if s.at > f.earliest && f.walk(s.left, before) {
			return true
		}
		if f.start.Add(f.length) <= s.at || min(f.start, s.at) > f.latest {
			return true
		}
		before = before.Plus(f.t.steps[s.left].total).Plus(s.change)
		if before.Covers(f.need) {
			f.start = min(f.start, max(s.at, f.earliest))
		} else {
			f.start = model.Never
		}
		n = s.right
	}
	return false
}

// reaches reports whether some step of the subtree may leave need free, or,
// if free is false, whether one leaves it short.
func (s *step) reaches(before, need model.Resources, free bool) bool {
	if free {
		return before.Plus(s.high).Covers(need)
	}
	return !before.Plus(s.low).Covers(need)
}

// firstFree returns the first instant from at on when need is free.
func (t *Timeline) firstFree(at model.Time, need model.Resources) model.Time {
	if t.FreeAt(at).Covers(need) {
		return at
	}
	return t.next(t.root, t.capacity, at, need, true)
}

// openSince returns the start of the hole that at lies in.
func (t *Timeline) openSince(at model.Time, need model.Resources) model.Time {
	short := t.lastShort(t.root, t.capacity, at, need)
	if short == -model.Never && t.capacity.Covers(need) {
		return short
	}
	return t.next(t.root, t.capacity, short, need, true)
}

// next returns the first step after a time that leaves need free, or short if free is false.
func (t *Timeline) next(n ref, before model.Resources, after model.Time, need model.Resources, free bool) model.Time {
	s := &t.steps[n]
	if n == none || !s.reaches(before, need, free) {
		return model.Never
	}
	here := before.Plus(t.steps[s.left].total).Plus(s.change)
	if s.at > after {
		if at := t.next(s.left, before, after, need, free); at != model.Never {
			return at
		}
		if here.Covers(need) == free {
			return s.at
		}
	}
	return t.next(s.right, here, after, need, free)
}

// lastShort returns the last step up to a time that leaves need short, or -Never.
func (t *Timeline) lastShort(n ref, before model.Resources, until model.Time, need model.Resources) model.Time {
	s := &t.steps[n]
	if n == none || !s.reaches(before, need, false) {
		return -model.Never
	}
	if s.at <= until {
		here := before.Plus(t.steps[s.left].total).Plus(s.change)
		if at := t.lastShort(s.right, here, until, need); at != -model.Never {
			return at
		}
		if !here.Covers(need) {
			return s.at
		}
	}
	return t.lastShort(s.left, before, until, need)
}

// End returns when the last span ends, or 0 if nothing is taken.
func (t *Timeline) End() (end model.Time) {
	for n := t.root; n != none; n = t.steps[n].right {
		end = t.steps[n].at
	}
	return end
}

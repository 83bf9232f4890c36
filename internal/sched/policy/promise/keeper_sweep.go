package promise

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// bookSweep books a job of many tasks, and has other work make way if it would be late.
func (k *keeper) bookSweep(e *entry, earliest model.Time, mayHold bool) {
	d := &k.draft
	if !mayHold && (earliest > k.Now || !d.room.Covers(e.Needs)) {
		return
	}
	k.refresh(e)
	first := len(d.bookings)
	if safeBy := k.bookBlocks(e, earliest, mayHold); mayHold && safeBy > e.Deadline && e.tier < forlorn && earliest == k.Now && k.makeWay(e) {
		k.untake(first)
		k.bookBlocks(e, earliest, mayHold)
	}
}

// makeWay suspends the work that can wait until a sweep is due, and reports whether there was any.
func (k *keeper) makeWay(e *entry) bool {
	d, before := &k.draft, len(k.draft.evicted)
	for s := range k.seats {
		if s.Job.Deadline > e.Deadline && e.open(s.Site()) && k.mayYield(s) && !slices.Contains(d.evicted, s) && k.loss(s, e.Deadline.Sub(k.Now)) < worthRescuing {
			k.evict(s)
		}
	}
	return len(d.evicted) > before
}

// bookBlocks books a sweep in blocks: as many tasks side by side as fit, for as
// many waves as take half of what is left. So the number of blocks grows only
// with the logarithm of the number of tasks, and all sites end together. If it
// may not hold room, it only fills what is free now. It returns the cautious end.
func (k *keeper) bookBlocks(e *entry, earliest model.Time, mayHold bool) (safeBy model.Time) {
	d, last := &k.draft, model.Never
	if !mayHold {
		last = k.Now
	}
	first, rate, begins, slip := len(d.bookings), k.rate(e), model.Never, e.inherited
	for left := e.Waiting(); left > 0; {
		if d.purpose == toAct && k.yields == 0 && (d.room.CPUs == 0 || d.behind == 0 && !d.room.Covers(e.Needs)) {
			return 0 // nothing more can start now
		}
		o := k.firstToEnd(e, earliest, last)
		if o.sheet == nil {
			return model.Never
		}
		g, line := o.sheet.ground, o.sheet.line()
		length := k.withFaults(e, g, k.length(e, g, e.likely))
		b := model.Booking{Job: e.Job, Site: g.Site, Start: o.start, End: o.start.Add(k.span(e, g))}
		b.Width = max(1, min(left, line.Least(b.Start, b.End).Holds(e.Needs)))
		waves := max(1, min(left/b.Width, int(float64(left)/rate/2/float64(length))))
		for waves > 1 && (!mayHold || !line.Least(b.Start, b.End.Add(model.Duration(waves-1)*length)).Covers(b.Needs())) {
			waves /= 2
		}
		b.End, b.Tasks = b.End.Add(model.Duration(waves-1)*length), waves*b.Width
		if b.Start < begins {
			begins, slip = b.Start, max(slip, k.slip(e, b.Site, b.Start))
		}
		// The errors in its tasks' lengths add up, since they share their cause.
		late := b.End.Add(slip + b.End.Sub(begins).Times(float64(e.cautious)/float64(e.likely)-1))
		k.take(e, block{b, length, late})
		left, safeBy = left-b.Tasks, max(safeBy, late)
	}
	e.slot = k.sweepSlot(e, d.bookings[first:])
	e.slot.slip, e.laidOut = slip, d.serial
	return safeBy
}

// rate returns how many of the job's tasks its sites could finish in a millisecond.
func (k *keeper) rate(e *entry) (rate float64) {
	for i := range k.grounds {
		if g := &k.grounds[i]; e.open(g.Site) {
			rate += float64(g.Capacity.Holds(e.Needs)) / float64(k.length(e, g, e.likely))
		}
	}
	return rate
}

// sweepSlot boils a sweep's blocks and running tasks down to even lanes that end as they do.
func (k *keeper) sweepSlot(e *entry, blocks []block) slot {
	start, end := model.Never, k.Now
	var held, work float64 // lane time, and the work done in it
	running := 0
	for s := range k.seatsOf(e.Job) {
		left := float64(s.until.Sub(k.Now))
		start, end, running = k.Now, max(end, s.until), running+1
		held, work = held+left, work+left*e.PaceAt(s.Site())
	}
	for _, b := range blocks {
		start, end = min(start, b.Start), max(end, b.End)
		held += float64(b.Width) * float64(b.End.Sub(b.Start))
		work += float64(b.Tasks) * float64(e.likely)
	}
	if held == 0 {
		return slot{origin: k.Now, pace: 1, lanes: max(1, len(e.Attempts))}
	}
	s := slot{origin: start, pace: work / held, lanes: max(1, running, int(math.Ceil(held/float64(end.Sub(start))-1e-6)))}
	if waves := predict.CeilDiv(e.Waiting()+running, s.lanes); running == 0 || waves > 1 {
		even := float64(waves) * float64(e.likely)
		if running > 0 { // their ends are staggered, which the span allows for by itself
			even = work/float64(s.lanes) + float64(e.likely)
		}
		s.origin = max(start, end.Add(-model.Millis(even/s.pace)))
	}
	return s
}

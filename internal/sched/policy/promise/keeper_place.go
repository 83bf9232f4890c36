package promise

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// An option is one way to give a task a place. Without a sheet it is none.
type option struct {
	sheet  *sheet
	start  model.Time
	chance float64 // of being on time, less what it takes from others
	evicts bool
}

// bookTask books a job of one task: now if there is room, by a rescue if it is
// short of time, and otherwise where it would end first.
func (k *keeper) bookTask(e *entry, earliest model.Time, mayHold bool) {
	d := &k.draft
	fits := earliest == k.Now && d.room.Covers(e.Needs)
	pressed := e.tier < forlorn && k.latest(e) <= earliest
	due := d.purpose == toAct && earliest == k.Now && e.rescue <= k.Now && d.rescues < mostRescues
	mayRescue := pressed && (due || fits || e.claims || e == d.subject || mayHold && k.wide(e))
	if !fits && !mayHold && !mayRescue {
		return
	}
	k.refresh(e)
	var best option
	if fits {
		best = k.startNow(e)
	}
	if mayRescue && best.chance < 1-worthRescuing {
		best = k.rescue(e, earliest, best)
	}
	switch {
	case best.sheet == nil && mayHold:
		best = k.wait(e, earliest)
	case best.sheet != nil && best.start == k.Now && !pressed && mayHold:
		best = k.soonerElsewhere(e, best)
	}
	if best.sheet != nil {
		k.settle(e, best)
	}
}

// wait returns the booking of a task that is not short of time yet. If it
// would be by its turn, then that is when a rescue is expected.
func (k *keeper) wait(e *entry, earliest model.Time) option {
	o := k.firstToEnd(e, earliest, model.Never)
	if latest := max(earliest, k.latest(e)); e.tier < forlorn && o.start > latest && (k.wide(e) || e == k.draft.subject) {
		if rescued := k.rescue(e, k.rescueFrom(e, earliest), option{}); rescued.sheet != nil && rescued.start < o.start {
			o = rescued
		}
	}
	if o.sheet != nil && e.Late == model.LateStop && k.draft.purpose == toAct && o.start.Add(k.length(e, o.sheet.ground, e.lucky)) > e.Deadline {
		return option{}
	}
	return o
}

// soonerElsewhere weighs starting now against waiting for a faster site. With a
// deadline, other work is likely to come, so only a far better site is waited for.
func (k *keeper) soonerElsewhere(e *entry, now option) option {
	factor := 2.0
	if e.tier == undated {
		factor = 1
	}
	if g := now.sheet.ground; k.fastest > factor*g.pace && (!e.Checkpoints || k.off == Migration) || g.Batch != nil {
		limit := k.Now.Add(k.span(e, g).Over(factor))
		if o := k.firstToEnd(e, k.Now, limit); o.sheet != nil && o.start.Add(k.span(e, o.sheet.ground)) < limit {
			return o
		}
	}
	return now
}

// settle takes an option.
func (k *keeper) settle(e *entry, o option) {
	g := o.sheet.ground
	if o.evicts {
		k.makeRoom(e, o)
	}
	slip, span := max(k.slip(e, g.Site, o.start), e.inherited), k.span(e, g)
	e.laidOut = k.draft.serial
	e.slot = slot{g.Site, o.start.Add(predict.WorkerWait(e.Job, g.Site) + predict.Overhead(e.Job, g.Site, e.saved)), slip, e.PaceAt(g.Site), 1}
	if stop := cutoff(e.Job, o.start); o.start < stop {
		k.take(e, block{
			model.Booking{Job: e.Job, Site: g.Site, Start: o.start, End: min(o.start.Add(span), stop), Width: 1, Tasks: 1},
			k.length(e, g, e.likely), min(o.start.Add(slip+k.length(e, g, e.cautious)), cutoff(e.Job, o.start.Add(slip))),
		})
	}
}

// length returns how long one of the job's tasks takes at a site, if it has so much work to do.
func (k *keeper) length(e *entry, g *ground, work model.Duration) model.Duration {
	return work.Over(e.PaceAt(g.Site)) + predict.Overhead(e.Job, g.Site, e.saved)
}

// span returns how long to book for a task, its wait for a worker included.
func (k *keeper) span(e *entry, g *ground) model.Duration {
	return predict.WorkerWait(e.Job, g.Site) + k.length(e, g, e.likely)
}

// runAnywhere describes a job's next task at an average site.
func (k *keeper) runAnywhere(e *entry) forecast.Run {
	return forecast.Run{Work: &e.next, Here: k.usual, Elsewhere: k.usual, Setback: k.setback(), Checkpoints: e.Checkpoints, SaveCost: e.CheckpointCost}
}

// run describes it at one site.
func (k *keeper) run(e *entry, g *ground) forecast.Run {
	run := k.runAnywhere(e)
	run.Here = forecast.Conditions{Pace: e.PaceAt(g.Site), Hazard: g.hazard}
	return run
}

// setback returns how long it takes from a fault until the task runs again.
func (k *keeper) setback() model.Duration { return 30*model.Second + k.trend.length().Over(10) }

// chance returns the chance that a job's next task is on time, if it starts at a site then.
func (k *keeper) chance(e *entry, g *ground, start model.Time) float64 {
	run := k.run(e, g)
	return run.Within(e.Deadline.Sub(start) - predict.WorkerWait(e.Job, g.Site) - predict.Overhead(e.Job, g.Site, e.saved))
}

// startNow returns the best site that has room for a task now. Its own chance
// comes first. Then come the CPU time that it takes from later jobs, and leaving
// them the large holes.
func (k *keeper) startNow(e *entry) (best option) {
	// What these cost, in chance.
	const (
		wasted   = 0.05   // a job's worth of CPU time that goes into faults
		used     = 0.005  // the same, put to use
		leftOver = 0.0005 // a whole site's CPUs beside it
	)
	least := math.Inf(1)
	perTime := float64(e.Needs.CPUs) / k.trend.size()
	for i := range k.draft.sheets {
		s := &k.draft.sheets[i]
		if !s.free.Covers(e.Needs) || !e.open(s.Site) || !k.clearNow(e, s) {
			continue
		}
		run, chance := k.run(e, s.ground), 1.0
		if e.tier != undated {
			chance = k.chance(e, s.ground, k.Now)
		}
		time := float64(predict.WorkerWait(e.Job, s.Site) + k.length(e, s.ground, e.next.Mean))
		cost := (wasted*float64(run.Waste())+used*time)*perTime + leftOver*float64(s.free.CPUs-e.Needs.CPUs)/float64(s.Capacity.CPUs) - chance
		if k.outlasts(e, s.ground) {
			cost += 2
		}
		if e.PreferCost && chance >= comfortable(e.Job) {
			cost -= 1 / (1 + unitPrice(s.Site))
		}
		if cost < least {
			best, least = option{sheet: s, start: k.Now, chance: chance}, cost
		}
	}
	return best
}

// outlasts reports whether a site's time limit would end a task that cannot resume.
func (k *keeper) outlasts(e *entry, g *ground) bool {
	return g.Batch != nil && !e.Checkpoints && k.length(e, g, e.likely) > g.TimeLimit()
}

// clearNow reports whether starting a task now leaves the site's bookings their
// room. One that can be suspended need only get enough done to be worth it. One
// that cannot must not cost a promise even if it overruns.
func (k *keeper) clearNow(e *entry, s *sheet) bool {
	if len(s.spans) == 0 {
		return true
	}
	span := k.span(e, s.ground)
	if long := span + (e.cautious - e.likely).Over(e.PaceAt(s.Site)); k.suspendable(e.Job) {
		span = min(span, 10*e.CheckpointCost)
	} else if k.Now.Add(long) > s.guard {
		span = long
	}
	return s.line().Fit(k.Now, k.Now, min(span, cutoff(e.Job, k.Now).Sub(k.Now)), e.Needs) == k.Now
}

// firstToEnd returns the place where a task would end soonest, faults
// included, of those where it starts from earliest to last.
func (k *keeper) firstToEnd(e *entry, earliest, last model.Time) option {
	best, soonest := option{start: model.Never}, model.Never
	for i := range k.draft.sheets {
		s := &k.draft.sheets[i]
		if e.Split == nil && float64(e.likely) >= float64(soonest.Sub(earliest))*s.pace || !e.open(s.Site) {
			continue
		}
		span := k.span(e, s.ground)
		expected := k.withFaults(e, s.ground, span)
		if k.outlasts(e, s.ground) {
			expected = model.Forever / 2 // only if there is nowhere else
		}
		latest := min(last, soonest.Add(-expected-1))
		if latest < earliest {
			continue
		}
		if start := k.fit(e, s, earliest, latest, span); start != model.Never {
			best, soonest = option{sheet: s, start: start}, start.Add(expected)
		}
	}
	return best
}

// fit returns when a task can first start at a site, from earliest to latest, or Never.
func (k *keeper) fit(e *entry, s *sheet, earliest, latest model.Time, span model.Duration) model.Time {
	start := s.line().Fit(earliest, latest, span, e.Needs)
	if start == k.Now && !k.clearNow(e, s) {
		return s.line().Fit(earliest, latest, predict.WorkerWait(e.Job, s.Site)+k.length(e, s.ground, e.cautious), e.Needs)
	}
	return start
}

// withFaults stretches a task's length by what a site's faults are expected to add.
func (k *keeper) withFaults(e *entry, g *ground, length model.Duration) model.Duration {
	if e.Checkpoints {
		return length.Times(1 + g.hazard.Overhead(e.CheckpointCost))
	}
	return length.Times(1 + g.hazard.Rate()*float64(length)/2)
}

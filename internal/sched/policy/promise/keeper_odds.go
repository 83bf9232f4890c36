package promise

import (
	"math"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// odds is the distribution of when a job ends.
type odds struct {
	run     forecast.Run // along its longest lane
	origin  model.Time
	slip    model.Duration // how much later it may start
	gain    model.Duration // and how much sooner
	ceiling float64        // the chance that it is not killed by its timeout
	shift   float64        // what the calibration adds to its log odds
}

// odds reads a job's odds off the last layout, or off its running attempts.
func (k *keeper) odds(e *entry) odds {
	var o odds
	switch {
	case e.Tasks > 1:
		o = k.sweepOdds(e)
	case e.Waiting() == 0:
		for s := range k.seatsOf(e.Job) {
			work := e.forecast.Remaining(s.Attempt, k.Now).Sliced()
			o = odds{run: k.running(s, &work), origin: k.resumes(s.Attempt)}
			break
		}
	}
	if o.run.Work == nil {
		o = odds{origin: e.slot.origin, slip: e.slot.slip}
		if e.slot.site != nil {
			o.run = k.run(e, k.ground(e.slot.site))
		} else {
			o.run = k.runAnywhere(e)
		}
	}
	if e.Waiting() > 0 && len(e.Attempts) == 0 {
		o.gain = max(0, o.origin.Sub(max(k.Now, e.NotBefore))).Times(1 - math.Exp(-k.trend.vagueness))
	}
	if o.ceiling = 1; e.Timeout > 0 {
		o.ceiling = math.Pow(1-e.forecast.Task.Above(e.Timeout.Times(o.run.Here.Pace)), float64(e.Tasks-e.Done-e.Failed))
	}
	return o
}

// sweepOdds leaves faults out, since the slot's pace allows for them.
func (k *keeper) sweepOdds(e *entry) odds {
	if e.Waiting() == 0 {
		e.slot = k.sweepSlot(e, nil)
	}
	var running []model.Duration
	for _, a := range e.Attempts {
		if a.Started() {
			running = append(running, a.Work(k.Now))
		}
	}
	waiting := e.Waiting() + len(e.Attempts) - len(running)
	var latest model.Duration
	if !e.Shuffled {
		latest = model.Millis(e.Recent.Value * e.slot.pace)
	}
	work := e.forecast.Span(waiting, running, max(e.slot.lanes, len(running)), latest).After(0).Sliced()
	lane := forecast.Conditions{Pace: e.slot.pace}
	return odds{run: forecast.Run{Work: &work, Here: lane, Elsewhere: lane}, origin: e.slot.origin, slip: e.slot.slip}
}

// launch allows for getting an order to a runner.
const launch = 100 * model.Millisecond

// by returns the chance of being done by a time. The job starts as booked, or
// sooner, or its slip later, or now and then as much later again.
func (o *odds) by(t model.Time) float64 {
	time := t.Sub(o.origin) - launch
	chance := o.run.Within(time)
	if o.slip > 0 || o.gain > 0 {
		chance = 0.25*o.run.Within(time+o.gain) + 0.5*chance + 0.21*o.run.Within(time-o.slip) + 0.04*o.run.Within(time-2*o.slip)
	}
	return min(o.ceiling, forecast.Shifted(chance, o.shift))
}

// when returns the first time by which the job is done with the given chance, or Never.
func (o *odds) when(chance float64) model.Time {
	const farthest, precision = 100 * 365 * model.Day, 1000
	from, within := o.origin.Add(-o.gain), o.gain+o.run.Work.Mean.Over(o.run.Here.Pace)+o.slip+launch
	for ; o.by(from.Add(within)) < chance; within *= 4 {
		if within > farthest {
			return model.Never
		}
	}
	step := within/precision + 1
	return from.Add(step * model.Duration(sort.Search(precision, func(n int) bool { return o.by(from.Add(step*model.Duration(n))) >= chance })))
}

// median returns when the job is expected to end, unless it is killed.
func (o *odds) median() model.Time {
	plain := *o
	plain.shift = 0
	return plain.when(o.ceiling / 2)
}

// safeBy is when, with the correction taken in only if it is for the worse. It
// is kept within what a later deadline can make up for.
func (o *odds) safeBy(chance float64) model.Time {
	const allButSure = 0.995
	wary := *o
	wary.shift = min(0, max(o.shift, forecast.LogOdds(chance)-forecast.LogOdds(allButSure)))
	return wary.when(chance)
}

package promise

import (
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// launchDelay allows for getting an order to a runner. It matters only to deadlines of a few seconds.
const launchDelay = 100 * model.Millisecond

// odds is the distribution of the time at which a job ends.
type odds struct {
	run     forecast.Run // This is the work along the job's longest lane.
	start   model.Time
	slip    model.Duration // It may start this much later.
	advance model.Duration // It may start this much sooner.
	ceiling ceiling
	shift   float64 // The calibration adds this to the log odds.
}

// chanceBy returns the chance that the job is done by a time.
func (o *odds) chanceBy(t model.Time) float64 {
	// These are the chances of four starts. More weight on the late ones promises less to jobs that wait.
	const (
		sooner    = 0.25
		asPlanned = 0.5
		oneSlip   = 0.21
		twoSlips  = 0.04
	)
	time := t.Sub(o.start) - launchDelay
	chance := o.run.Within(time)
	if o.slip > 0 || o.advance > 0 {
		chance = sooner*o.run.Within(time+o.advance) + asPlanned*chance +
			oneSlip*o.run.Within(time-o.slip) + twoSlips*o.run.Within(time-2*o.slip)
	}
	return min(o.ceiling.chance, forecast.Shifted(chance, o.shift))
}

// quantile returns the first time by which the job is done with the given chance, or Never.
func (o *odds) quantile(chance float64) model.Time {
	const (
		farthest = 100 * 365 * model.Day
		steps    = 1000 // The answer is exact to one of so many steps, which takes ten halvings.
	)
	from := o.start.Add(-o.advance)
	within := o.advance + o.run.Work.Mean.Over(o.run.Here.Pace) + o.slip + launchDelay
	for o.chanceBy(from.Add(within)) < chance {
		if within > farthest {
			return model.Never
		}
		within *= 4
	}
	step := within/steps + 1
	n := sort.Search(steps, func(n int) bool { return o.chanceBy(from.Add(step*model.Duration(n))) >= chance })
	return from.Add(step * model.Duration(n))
}

// median returns when the job is expected to end, if it is not killed. It is Never for one that surely will be.
func (o *odds) median() model.Time {
	const leastSurvival = 0.01
	if o.ceiling.chance < leastSurvival {
		return model.Never
	}
	uncalibrated := *o
	uncalibrated.shift = 0
	return uncalibrated.quantile(o.ceiling.chance / 2)
}

// safeBy returns a deadline that the job would meet with the given chance. The calibration
// was made for the present deadline, so it counts only where it is for the worse.
func (o *odds) safeBy(chance float64) model.Time {
	// The calibration may ask the plan for at most this chance. A higher limit gives far later
	// answers from the distribution's tail, where a later deadline would also ease the calibration.
	const mostPlanned = 0.995
	wary := *o
	wary.shift = min(0, max(o.shift, forecast.LogOdds(chance)-forecast.LogOdds(mostPlanned)))
	return wary.quantile(chance)
}

// withoutWaiting returns the uncalibrated odds of a job that waits for nobody once its window opens.
func (o *odds) withoutWaiting(opens model.Time) *odds {
	return &odds{run: o.run, start: min(o.start, opens), ceiling: o.ceiling}
}

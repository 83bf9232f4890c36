package forecast

import "github.com/duly-scheduler/duly/internal/sched/model"

// Faults are reckoned for a few slices of a task's possible lengths, each
// taken at its middle. These are their shares, shortest first.
var shares = [...]float64{0.25, 0.25, 0.24, 0.14, 0.08, 0.04}

// Work is what a task has left to do, cut into slices.
type Work struct {
	Remaining
	Mean   model.Duration // the far tail aside
	slices [len(shares)]model.Duration
}

// Sliced prepares the work for a Run.
func (r Remaining) Sliced() Work {
	w, below := Work{Remaining: r}, 0.0
	for i, share := range shares {
		w.slices[i] = r.Quantile(below + share/2)
		w.Mean += w.slices[i].Times(share)
		below += share
	}
	return w
}

// Run is a task's work at a site that may fail. After a fault the task goes on
// from its last checkpoint, or else starts over somewhere.
type Run struct {
	Work        *Work
	Here        Conditions
	Elsewhere   Conditions     // where it would start over
	Setback     model.Duration // from a fault until it runs again
	Checkpoints bool
	SaveCost    model.Duration
	Unsaved     model.Duration // work already done that a fault would undo
}

// Conditions are what a site is like to run at.
type Conditions struct {
	Pace   float64
	Hazard Hazard
}

// Within returns the chance that the task is done in so much time.
func (r *Run) Within(time model.Duration) float64 {
	if r.Checkpoints {
		return r.resuming(time)
	}
	fits, chance := r.Work.Within(time.Times(r.Here.Pace)), 0.0
	const negligible = 1e-3
	if struck := r.Here.Hazard.Rate() * float64(r.Work.Mean) / r.Here.Pace; struck < negligible {
		return fits
	}
	for i, work := range r.Work.slices {
		share := min(shares[i], fits)
		if fits -= share; share <= 0 {
			break
		}
		chance += share * r.restarting(work, time)
	}
	return chance
}

// resuming counts faults as a steady drag, and as a risk to a task with little slack.
func (r *Run) resuming(time model.Duration) float64 {
	pace := r.Here.Pace / (1 + r.Here.Hazard.Overhead(r.SaveCost))
	struck := 1 - r.Here.Hazard.Survives(r.Work.Mean.Over(pace))
	delay := r.Setback + min(r.Here.Hazard.Interval(r.SaveCost), r.Work.Mean)/2
	return (1-struck)*r.Work.Within(time.Times(pace)) + struck*r.Work.Within((time-delay).Times(pace))
}

// restarting returns the chance that work which fits the time gets through, at
// the first try or, after a fault that comes early enough, at a later one.
func (r *Run) restarting(work, time model.Duration) float64 {
	const (
		struckAt = 0.4 // of its length, a try that fails does so on average
		promptly = 0.8 // the share of the tries there is time for that find room
	)
	first, again := min(work.Over(r.Here.Pace), time), (r.Unsaved + work).Over(r.Elsewhere.Pace)
	chance, spare := r.Here.Hazard.Survives(first), time-r.Setback-again
	if spare <= 0 {
		return chance
	}
	early, second := min(first, spare), r.Elsewhere.Hazard.Survives(again)
	further := promptly * second * (float64(spare) - struckAt*float64(early)) / (struckAt*float64(again) + float64(r.Setback))
	allFail := (1 - second) / (1 + further + further*further/2)
	return chance + (1-r.Here.Hazard.Survives(early))*(1-allFail)
}

// Waste returns the time that is expected to go into faults and guarding against them.
func (r *Run) Waste() model.Duration {
	if r.Checkpoints {
		return r.Work.Mean.Times(r.Here.Hazard.Overhead(r.SaveCost) / r.Here.Pace)
	}
	var waste float64
	for i, work := range r.Work.slices {
		length := work.Over(r.Here.Pace)
		waste += shares[i] * (1 - r.Here.Hazard.Survives(length)) * 0.4 * float64(length)
	}
	return model.Millis(waste)
}

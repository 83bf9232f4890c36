package forecast

import "github.com/duly-scheduler/duly/internal/sched/model"

// The effect of faults is worked out for a few slices of a task's possible lengths, each taken
// at its middle. These are their shares, shortest first. More slices would be finer, and slower.
var shares = [...]float64{0.25, 0.25, 0.24, 0.14, 0.08, 0.04}

// Work is what a task has left to do, cut into slices.
type Work struct {
	Remaining
	Mean   model.Duration // This leaves the far tail out.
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
	Work         *Work
	Here         Conditions
	Elsewhere    Conditions     // It would start over under these conditions.
	RestartDelay model.Duration // This is the time from a fault until it runs again.
	Checkpoints  bool
	SaveCost     model.Duration
	Unsaved      model.Duration // A fault would undo this work, which is already done.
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
	fits := r.Work.Within(time.Times(r.Here.Pace))
	// Fewer expected faults than this are ignored, which saves time and overstates the chance by about as much.
	const negligible = 1e-3
	if faults := r.Here.Hazard.Rate() * float64(r.Work.Mean) / r.Here.Pace; faults < negligible {
		return fits
	}
	var chance float64
	for i, work := range r.Work.slices {
		share := min(shares[i], fits)
		if share <= 0 {
			break
		}
		fits -= share
		chance += share * r.restarting(work, time)
	}
	return chance
}

// resuming counts faults as a steady drag, and as a risk to a task with little slack.
func (r *Run) resuming(time model.Duration) float64 {
	pace := r.Here.Pace / (1 + r.Here.Hazard.Overhead(r.SaveCost))
	faultChance := 1 - r.Here.Hazard.Survives(r.Work.Mean.Over(pace))
	delay := r.RestartDelay + min(r.Here.Hazard.Interval(r.SaveCost), r.Work.Mean)/2
	return (1-faultChance)*r.Work.Within(time.Times(pace)) + faultChance*r.Work.Within((time-delay).Times(pace))
}

// failsAt is the share of its length after which a try that fails does so, on average. It is
// under a half because a site gets safer the longer it stays up.
const failsAt = 0.4

// restarting returns the chance that work which fits the time gets through, at
// the first try or, after a fault that comes early enough, at a later one.
func (r *Run) restarting(work, time model.Duration) float64 {
	// This share of the tries that there is time for find room. A lower one promises less on sites that fail.
	const findRoom = 0.8
	first := min(work.Over(r.Here.Pace), time)
	again := (r.Unsaved + work).Over(r.Elsewhere.Pace)
	chance := r.Here.Hazard.Survives(first)
	spare := time - r.RestartDelay - again
	if spare <= 0 {
		return chance
	}
	early := min(first, spare) // A fault within this time leaves enough for another try.
	second := r.Elsewhere.Hazard.Survives(again)
	further := findRoom * second * (float64(spare) - failsAt*float64(early)) / (failsAt*float64(again) + float64(r.RestartDelay))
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
		waste += shares[i] * (1 - r.Here.Hazard.Survives(length)) * failsAt * float64(length)
	}
	return model.Millis(waste)
}

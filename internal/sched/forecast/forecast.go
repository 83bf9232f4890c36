package forecast

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Forecast is what is believed about the tasks of one job.
type Forecast struct {
	Task  Dist // of any one task
	Basis model.Basis

	average Dist // of the job's average task, before any of them was seen
	spread  belief
	seen    tally
	user    string
	jobs    int // of its kind, when it was made
}

// A belief is a value, and how many observations it is worth.
type belief struct{ value, worth float64 }

// What is assumed where nothing has been seen. Spreads are deviations of logarithms.
const (
	blindGuess     = 5 * model.Minute // the typical job, for planning around one that gives no clue
	blindSpread    = 1.9
	estimateSpread = 0.2  // around a user's figure
	repeatSpread   = 0.25 // between runs of one kind
	surpriseSpread = 1.0  // when a run is unlike all before it
	sweepSpread    = 0.4  // between the tasks of a sweep
)

// Each source of evidence is trusted as n/(n+doubt), and leaves the rest to the next.
const (
	kindDoubt     = 1.5
	userDoubt     = 8
	everyoneDoubt = 4
	repeatDoubt   = 0.25
	recency       = 0.9 // the weight of a run, against the one after it
)

// Forecast returns what is known of a job's tasks now.
func (h *History) Forecast(job *model.Job) *Forecast {
	// Jobs often come by the hundred, all alike.
	if f := h.latest[job.Kind]; f != nil && job.Tasks == 1 && f.user == job.User && f.Basis.Takes == job.Takes {
		return f
	}
	kind, seen := h.kind(job), h.tally(job)
	f := &Forecast{Basis: model.Basis{Runs: kind.Tasks + seen.Count, Takes: job.Takes}, seen: seen, jobs: kind.Jobs, user: job.User}

	h.scratch = h.scratch[:0]
	switch {
	case job.Takes.Given():
		h.addEstimate(job, kind.Runs)
	case len(kind.Runs) > 0:
		h.scratch.addRepeats(kind.Runs, 1)
	default:
		h.scratch.addBell(logOf(blindGuess), blindSpread, 1)
	}
	f.average = h.scratch.dist()
	if f.Task = f.average; job.Tasks > 1 {
		f.spread = belief{sweepSpread, 2}
		if kind.Swept > 1 {
			f.spread = belief{kind.Spread, min(float64(kind.Swept-1), 40)}
		}
		f.Task = f.anyTask()
	} else {
		h.latest[job.Kind] = f
	}
	return f
}

// Outdated reports whether enough has been learned since a forecast to make it again.
func (h *History) Outdated(f *Forecast, job *model.Job) bool {
	return h.kind(job).Jobs > f.jobs+min(f.jobs/4, 4) || job.Takes != f.Basis.Takes ||
		job.Done > f.seen.Count+f.seen.Count/8 && h.tally(job).Count > f.seen.Count+f.seen.Count/8
}

// addEstimate adds the user's estimate, corrected by how estimates have turned
// out: for this kind of job, else for this user, else for anyone.
func (h *History) addEstimate(job *model.Job, runs []run) {
	var own ratios
	var unestimated []run
	for _, r := range runs {
		if r.Estimate > 0 {
			own = append(own, logOf(r.Work)-logOf(r.Estimate))
		} else {
			unestimated = append(unestimated, r)
		}
	}
	left, high, low := 1.0, logOf(job.Takes.High), logOf(job.Takes.Low)
	if len(own) == 0 && len(unestimated) > 0 {
		// Someone who now gives an estimate may know that this run is different.
		h.scratch.addRepeats(unestimated, 0.5)
		left = 0.5
	}
	for _, source := range [...]struct {
		shape points
		doubt float64
	}{{shapeOf(own, recency), kindDoubt}, {h.habit(userKey(job)), userDoubt}, {h.habit(everyone), everyoneDoubt}} {
		weight := left * trust(len(source.shape), source.doubt)
		h.scratch.add(source.shape, high, 1, weight)
		left -= weight
	}
	// A range is taken to hold four runs in five.
	h.scratch.addBell((low+high)/2, max(estimateSpread, (high-low)/3), left)
}

func trust(n int, doubt float64) float64 { return float64(n) / (float64(n) + doubt) }

// shapeOf returns logarithms as points of weight 1 in all, each faded against the one after it.
func shapeOf(logs []float64, fade float64) points {
	shape, each, sum := make(points, len(logs)), 1.0, 0.0
	for i, log := range slices.Backward(logs) {
		shape[i] = point{log, each}
		sum += each
		each *= fade
	}
	for i := range shape {
		shape[i].weight /= sum
	}
	slices.SortFunc(shape, byLog)
	return shape
}

// addRepeats adds what earlier runs say of the next: that it will be like one
// of them, or near them, or now and then a surprise.
func (ps *points) addRepeats(runs []run, weight float64) {
	logs := make(ratios, len(runs))
	var sum, squares float64
	for i, r := range runs {
		logs[i] = logOf(r.Work)
		sum, squares = sum+logs[i], squares+logs[i]*logs[i]
	}
	n := float64(len(runs))
	center := sum / n
	spread := math.Sqrt((max(0, squares-n*center*center) + repeatSpread*repeatSpread) / n * (1 + 1/n))

	known := weight * trust(len(runs), repeatDoubt)
	alike := known * trust(len(runs), runsKept)
	ps.add(shapeOf(logs, recency), 0, 1, alike)
	ps.addBell(center, spread, known-alike)
	ps.addBell(center, max(spread, surpriseSpread), weight-known)
}

// leastProgress is how far a task must say it is before its word is taken.
const leastProgress = 0.02

// Remaining returns the work that a running attempt has left, going by the progress
// it reports, or else by how long it has run.
func (f *Forecast) Remaining(a *model.Attempt, now model.Time) Remaining {
	done := a.Work(now)
	if a.Progress < leastProgress {
		return f.Task.After(done)
	}
	var ps points
	left := max(1-a.Progress, leastProgress)
	ps.addBell(logOf(done.Times(left/a.Progress)), 0.1+0.2*left, 1)
	return ps.dist().After(0)
}

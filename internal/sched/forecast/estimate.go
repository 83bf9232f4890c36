package forecast

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// contradicts reports whether an estimate says that a job has changed: it is far from
// how long each earlier run took, and unlike the estimate of each.
func contradicts(takes model.Estimate, runs []run) bool {
	// A lower factor follows a changed job sooner, and corrects fewer loose estimates.
	const farFromWork = 3
	agrees := func(r run) bool {
		return takes.Low < farFromWork*r.Work && r.Work < farFromWork*takes.High || r.wasEstimatedLike(takes)
	}
	return len(runs) > 0 && !slices.ContainsFunc(runs, agrees)
}

// wasEstimatedLike reports whether a run's estimate was near enough to another to say how that will turn out.
func (r run) wasEstimatedLike(takes model.Estimate) bool {
	const near = 10
	return takes.High < near*r.Estimate && r.Estimate < near*takes.High
}

// addEstimate adds the user's estimate, corrected by how estimates have turned
// out: for this kind of job unless it has changed, else for this user, else for anyone.
func (h *History) addEstimate(job *model.Job, runs []run, changed bool) {
	if changed {
		runs = nil
	}
	var own ratios
	var others []run
	for _, r := range runs {
		if r.wasEstimatedLike(job.Takes) {
			own = append(own, logOf(r.Work)-logOf(r.Estimate))
		} else {
			others = append(others, r)
		}
	}
	left := 1.0
	if len(own) == 0 && len(others) > 0 {
		// Someone who now gives an estimate may know that this run is different.
		h.scratch.addRepeats(others, 0.5)
		left = 0.5
	}
	high, low := logOf(job.Takes.High), logOf(job.Takes.Low)
	ofUser, ofEveryone := h.ratioShape(userKey(job)), h.ratioShape(everyone)
	isRange := job.Takes.Low < job.Takes.High
	if changed || isRange || job.Tasks > 1 {
		// Other kinds of job must not overrule a stated change, or a range, which says how long the job takes at least.
		// Nor may they shorten a sweep, where an error is multiplied and its own first tasks soon tell the truth.
		ofUser = overruns(ofUser)
		ofEveryone = overruns(ofEveryone)
	} else {
		ofUser = limitShortening(ofUser)
		ofEveryone = limitShortening(ofEveryone)
	}
	for _, source := range [...]struct {
		shape     points
		halfTrust float64
	}{{shapeOf(own, recency), kindHalfTrust}, {ofUser, userHalfTrust}, {ofEveryone, everyoneHalfTrust}} {
		share := left * trust(len(source.shape), source.halfTrust)
		h.scratch.add(source.shape, high, 1, share)
		left -= share * weightOf(source.shape)
	}
	// A range is taken to hold four runs in five.
	h.scratch.addStudentT((low+high)/2, max(estimateSpread, (high-low)/3), left)
}

// overruns returns those ratios of work to estimate that are above 1.
func overruns(ratios points) points {
	first, _ := slices.BinarySearchFunc(ratios, point{}, byLog)
	return ratios[first:]
}

// limitShortening returns ratios of work to estimate that other kinds of job may lend. None of
// them shortens an estimate by more than a set factor, since quick trials say little of a long job.
func limitShortening(ratios points) points {
	const mostShortening = 10
	least := -math.Log(mostShortening)
	limited := slices.Clone(ratios)
	for i := range limited {
		limited[i].log = max(limited[i].log, least)
	}
	return limited
}

func weightOf(ps points) (sum float64) {
	for _, p := range ps {
		sum += p.weight
	}
	return sum
}

// noteCorrection puts the expected work into the basis, if it is well outside the user's estimate.
func (f *Forecast) noteCorrection(expected model.Duration) {
	const wellOutside = 1.25
	if takes := f.Basis.Takes; takes.Given() && (expected > takes.High.Times(wellOutside) || expected < takes.Low.Over(wellOutside)) {
		f.Basis.Corrected = expected
	}
}

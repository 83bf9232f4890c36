package promise

import (
	"cmp"
	"math"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// trend is what jobs have been like of late.
type trend struct {
	jobs       float64
	work, area float64 // of an average task, and that times its CPUs
	vagueness  float64 // the logarithm of a cautious forecast over a lucky one
	misses     float64 // the share of the last outcomes
}

func (t *trend) arrive(e *entry) {
	const memory = 500 // jobs
	t.jobs = min(t.jobs+1, memory)
	t.work += (float64(e.next.Mean) - t.work) / t.jobs
	t.area += (float64(e.next.Mean)*float64(e.Needs.CPUs) - t.area) / t.jobs
	if e.forecast.Basis.Known() {
		t.vagueness += (math.Log(float64(e.cautious)/float64(e.lucky)) - t.vagueness) / t.jobs
	}
}

func (t *trend) length() model.Duration { return model.Millis(cmp.Or(t.work, float64(model.Hour))) }

func (t *trend) size() float64 { return cmp.Or(t.area, float64(model.Hour)) }

// A statement is a chance before calibration, and the signs that it was corrected by.
type statement struct {
	chance float64
	signs  forecast.Features
}

// A layout is exact for a few jobs of well-known length. In a crowd of vague
// ones it is not: some task always ends early, and jobs that are yet to come
// take their share. These weights of the signs say how. They were fitted to
// replays of three real logs, and are only where the calibration starts.
var inCrowds = forecast.Features{3.2, -2.4, 0.3, 0.0, -1.3, -0.9, 0.3, 0.1, -1.7, -2.1, -0.7, 0.1, 0.3, -0.9, 0.1, 0.1}

// crowding returns how far the present is such a crowd, from 0 to 1.
func (k *keeper) crowding() float64 {
	const few, many, vague = 2, 6, 1.2
	doubt := min(1, k.trend.vagueness/vague)
	return min(1, max(0, float64(k.seated)-few)/(many-few)) * doubt * doubt
}

// signs describes the situation of a waiting job, just after a layout.
func (k *keeper) signs(e *entry, o *odds, chance float64) forecast.Features {
	opens := max(k.Now, e.NotBefore)
	window := max(1, e.Deadline.Sub(opens))
	var queued, due, best float64
	for _, other := range k.front() {
		w := k.weigh(other)
		if queued += w.demand; w.closes <= e.Deadline {
			due += w.demand
		}
	}
	widest := e.Needs.CPUs
	for i := range k.grounds {
		if g := &k.grounds[i]; e.open(g.Site) {
			best, widest = max(best, k.chance(e, g, opens)), max(widest, g.Widest().CPUs)
		}
	}
	anywhere := k.runAnywhere(e)
	planned, share := forecast.LogOdds(chance), e.demand()/k.supply(e.Deadline)
	return forecast.Features{
		1,
		(planned - 4) / 3,                      // what the plan says
		(forecast.LogOdds(best) - planned) / 3, // what waiting and a worse site cost it
		(forecast.LogOdds(anywhere.Within(window)) - 4) / 3,                         // its chance at an average site
		2 * math.Sqrt(min(1, float64(max(0, o.origin.Sub(opens)))/float64(window))), // the share of its window that it waits
		2 * min(1, float64(e.cautious)/k.usual.Pace/float64(window)),                // and may need
		1 + math.Log(share)/5, 4 * math.Sqrt(min(share, 1)), // the share of the pool that it needs, small and large
		math.Log1p(e.demand()/k.trend.size()) / 2, // its size among other jobs
		2 * float64(e.Needs.CPUs) / float64(widest),
		2 * k.committed(e.Deadline, e.Deadline) / k.supply(e.Deadline),
		2 * math.Log1p(2*due/k.supply(e.Deadline)),
		math.Log1p(queued / k.supply(k.Now.Add(k.trend.length()))),
		3 * math.Sqrt(k.trend.misses),
		flag(e.Standing == model.Standby),
		flag(e.Checkpoints),
	}
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// calibrated returns a job's odds, corrected by how chances in such a situation have turned out.
// Only jobs of one task that wait teach the calibration, so only they are corrected.
func (k *keeper) calibrated(e *entry) (odds, *statement) {
	o := k.odds(e)
	if k.off == Calibration || e.Tasks > 1 || e.Waiting() == 0 || e.Deadline == model.Never || !e.forecast.Basis.Known() || o.origin == model.Never {
		return o, nil
	}
	planned := o.by(e.Deadline)
	st := &statement{signs: k.signs(e, &o, planned)}
	crowd := k.crowding() * inCrowds.Dot(&st.signs)
	st.chance = forecast.Shifted(planned, crowd)
	// No correction makes a job fit a window that is too short for it.
	fits := e.next.Within(e.Deadline.Sub(max(k.Now, e.NotBefore)).Times(k.fastest))
	o.shift = min(crowd+k.calibration.Shift(&st.signs), forecast.LogOdds(max(planned, fits))-forecast.LogOdds(planned))
	return o, st
}

// learn takes in the outcome of a job that ran its course.
func (k *keeper) learn(e *entry) {
	const memory = 50 // outcomes
	if e.stated != nil && (e.State == model.JobDone || e.State == model.JobDropped) {
		k.calibration.Learn(e.stated.chance, &e.stated.signs, e.OnTime())
		k.trend.misses += (flag(!e.OnTime()) - k.trend.misses) / memory
	}
}

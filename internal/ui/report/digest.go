package report

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/ui/chart"
)

// Digest is all that a report needs of one result. Its size does not grow with the workload.
type Digest struct {
	scores      sim.Scores
	calibration [10]sim.Bin
	end         float64 // of the last job. All times are seconds since the first submission
	busy, queue []chart.Point
	lanes       []chart.Lane // by site
	closeUp     []chart.Lane // nil if lanes shows each attempt
}

// How many steps a run is averaged over.
const (
	laneSteps = 450
	lineSteps = 150
)

// Summarize digests a result, which is then no longer needed.
func Summarize(r *sim.Result, scores sim.Scores) Digest {
	d := Digest{scores: scores, calibration: r.Calibration(), end: 1}
	clock := clockOf(r.Scenario)
	for i := range r.Fates {
		if over := r.Fates[i].Over; over != model.Never {
			d.end = max(d.end, clock.at(over))
		}
	}
	d.busy, d.queue = utilization(r, d.end), queue(r, d.end)
	if len(r.Fates) <= mostJobs {
		d.lanes = boxLanes(r, 0, d.end)
	} else {
		from, to := closeUp(r.Scenario)
		d.lanes, d.closeUp = layerLanes(r, d.end), boxLanes(r, from, to)
	}
	return d
}

// clock is the first submission, from which charts count.
type clock model.Time

func clockOf(s *sim.Scenario) clock { return clock(s.Workload.Rows[0].Submit) }

func (c clock) at(t model.Time) float64 { return t.Sub(model.Time(c)).Seconds() }

// means holds the mean of some count in each of equal steps from time 0.
type means struct {
	step   float64
	values []float64
}

func newMeans(end float64, steps int) means {
	return means{end / float64(steps), make([]float64, steps)}
}

// add raises the count from one time to another.
func (m means) add(from, to, count float64) {
	from, to = max(from/m.step, 0), min(to/m.step, float64(len(m.values)))
	for step := math.Floor(from); from < to; step++ {
		m.values[int(step)] += count * (min(to, step+1) - from)
		from = step + 1
	}
}

func (m means) points() []chart.Point {
	points := make([]chart.Point, len(m.values))
	for i, value := range m.values {
		points[i] = chart.Point{X: (float64(i) + 0.5) * m.step, Y: value}
	}
	return points
}

// utilization returns the share of the scarce resource at all sites, up or not, that is busy.
func utilization(r *sim.Result, end float64) []chart.Point {
	busy, clock := newMeans(end, lineSteps), clockOf(r.Scenario)
	scarce := r.Scenario.Scarce()
	capacity := r.Scenario.Capacity()[scarce]
	for a := range r.Stretches() {
		busy.add(clock.at(a.Start), clock.at(a.End), r.Held(a)[scarce]/capacity)
	}
	return busy.points()
}

// queue returns how many jobs may start and have no attempt running.
func queue(r *sim.Result, end float64) []chart.Point {
	waiting, clock := newMeans(end, lineSteps), clockOf(r.Scenario)
	since := make([]model.Time, len(r.Fates))
	for i := range since {
		since[i] = r.Scenario.Workload.Rows[i].NotBefore
	}
	for i := range r.Attempts {
		a := &r.Attempts[i]
		waiting.add(clock.at(since[a.Row]), clock.at(a.Start), 1)
		since[a.Row] = max(since[a.Row], a.End)
	}
	for i := range r.Fates {
		if over := r.Fates[i].Over; over != model.Never {
			waiting.add(clock.at(since[i]), clock.at(over), 1)
		}
	}
	return waiting.points()
}

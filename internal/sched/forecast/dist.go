// Package forecast learns from the core's events, and states what it has learned as distributions.
// History forecasts how long tasks take, Reliability how often sites fail, and Run combines
// the two into a chance. Calibration corrects such chances by how they have turned out.
//
// All lengths here are work: run time at speed 1, without pauses.
package forecast

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Dist is a distribution of lengths. It is a curve through weighted points,
// straight in the logarithm of length, with a heavy tail beyond the last: a
// task that has outrun all expectation is expected to go on for a while yet.
type Dist struct{ knots []knot }

// A knot is the logarithm of a length, and the share of the distribution that lies above it.
type knot struct{ log, above float64 }

// tailIndex is the exponent of the Pareto tail. A lower one expects an overrun to last longer.
const tailIndex = 2

// points is a distribution in the making, in order of length.
type points []point

type point struct{ log, weight float64 }

// studentT is Student's t with four degrees of freedom, in slices that get thinner
// toward the right tail, which is where promises are decided.
var studentT = func() (shape points) {
	edges := []float64{0, .02, .06, .12, .2, .3, .4, .5, .6, .7, .78, .85, .9, .935, .96, .976, .987, .994, .998, .9995, 1}
	for i := range len(edges) - 1 {
		p := (edges[i] + edges[i+1]) / 2
		root := math.Sqrt(4 * p * (1 - p))
		t := math.Copysign(2*math.Sqrt(math.Cos(math.Acos(root)/3)/root-1), p-0.5)
		shape = append(shape, point{t, edges[i+1] - edges[i]})
	}
	return shape
}()

// addStudentT adds Student's t around the logarithm of a length, with so much weight in all.
func (ps *points) addStudentT(center, spread, weight float64) {
	ps.add(studentT, center, spread, weight)
}

// add adds a shape of weight 1, stretched, moved and weighted.
func (ps *points) add(shape points, center, spread, weight float64) {
	first := len(*ps)
	for _, p := range shape {
		*ps = append(*ps, point{center + spread*p.log, weight * p.weight})
	}
	ps.merge(first)
}

func byLog(a, b point) int { return cmp.Compare(a.log, b.log) }

// merge puts the points from first on, which are in order, in among those before.
func (ps *points) merge(first int) {
	end := len(*ps)
	all := append(*ps, (*ps)[first:]...)
	for old, added, to := first-1, len(all)-1, end-1; added >= end; to-- {
		if old >= 0 && all[old].log > all[added].log {
			all[to] = all[old]
			old--
		} else {
			all[to] = all[added]
			added--
		}
	}
	*ps = all[:end]
}

func (ps *points) dist() Dist {
	knots, above := make([]knot, len(*ps)), 0.0
	for i, p := range slices.Backward(*ps) {
		knots[i] = knot{p.log, above + p.weight/2}
		above += p.weight
	}
	for i := range knots {
		knots[i].above /= above
	}
	knots[0].above = 1
	return Dist{knots}
}

func logOf(d model.Duration) float64 { return math.Log(float64(max(d, 1))) }

func lengthOf(log float64) model.Duration { return model.Millis(math.Exp(log)) }

// Above returns the chance that the length exceeds the given one.
func (d Dist) Above(length model.Duration) float64 {
	if length <= 0 {
		return 1
	}
	log := logOf(length)
	i := sort.Search(len(d.knots), func(i int) bool { return d.knots[i].log > log })
	switch i {
	case 0:
		return 1
	case len(d.knots):
		last := d.knots[i-1]
		return last.above * math.Exp(-tailIndex*(log-last.log))
	}
	a, b := d.knots[i-1], d.knots[i]
	return a.above + (b.above-a.above)*(log-a.log)/(b.log-a.log)
}

// exceeded returns the logarithm of the length that is exceeded with the given chance.
func (d Dist) exceeded(chance float64) float64 {
	i := sort.Search(len(d.knots), func(i int) bool { return d.knots[i].above < chance })
	switch i {
	case 0:
		return d.knots[0].log
	case len(d.knots):
		last := d.knots[i-1]
		return last.log + math.Log(last.above/chance)/tailIndex
	}
	a, b := d.knots[i-1], d.knots[i]
	return a.log + (b.log-a.log)*(a.above-chance)/(a.above-b.above)
}

// After returns what is left of a task that has done so much work and is not finished.
func (d Dist) After(done model.Duration) Remaining { return Remaining{d, done, d.Above(done)} }

// Remaining is the distribution of the work that a task has left.
type Remaining struct {
	dist    Dist
	done    model.Duration
	reached float64 // This is the chance that a task gets this far.
}

// Within returns the chance that at most so much work is left.
func (r Remaining) Within(work model.Duration) float64 {
	if work <= 0 {
		return 0
	}
	return 1 - r.dist.Above(r.done+work)/r.reached
}

// Quantile returns the work that is enough with chance q.
func (r Remaining) Quantile(q float64) model.Duration {
	return max(1, lengthOf(r.dist.exceeded(r.reached*(1-q)))-r.done)
}

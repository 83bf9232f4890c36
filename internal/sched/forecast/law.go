package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A law says how a task's work follows its quantities. It combines those that matter into one
// size, and holds the curves of work over size that fit the examples. The curves agree where
// there are examples and part beyond them, which widens a forecast there.
type law struct {
	terms    []term    // The clearest is first.
	largest  float64   // This is the sum of the terms in the largest example. Sizes are logarithms, and count from there.
	smallest float64   // This is the size of the smallest example.
	curves   []curve   // All are equally likely, so a good one appears many times.
	fitted   []float64 // This is the logarithm of each example's work by the best curve.
	noise    float64   // This is the spread of the tasks around that curve.
}

type term struct {
	*column
	exponent float64
}

// A curve is a fixed overhead plus a part that grows as a power of the size, or exponentially.
type curve struct {
	exponential bool
	rate        float64
	overhead    float64 // It is relative to the growing part at the largest size.
	level       float64 // This is added to the logarithm.
}

func (c curve) growingPart(size float64) float64 {
	if c.exponential {
		return math.Exp(min(c.rate*math.Expm1(size), longestLog))
	}
	return math.Exp(min(c.rate*size, longestLog))
}

func (c curve) logWork(size float64) float64 {
	return min(max(c.level+math.Log(c.overhead+c.growingPart(size)), 0), longestLog)
}

// longestLog is the logarithm of the most work that scaling yields, so that sums of work cannot overflow.
var longestLog = logOf(365 * model.Day)

// fitLaw returns the law of the examples, or nil if no quantity clearly bears on their work.
func fitLaw(e *evidence) *law {
	l := &law{terms: chooseTerms(e)}
	if len(l.terms) == 0 {
		return nil
	}
	sizes := make([]float64, len(e.logWorks))
	for _, t := range l.terms {
		t.inLaw = true
		floats.AddScaled(sizes, t.exponent, t.logs)
	}
	l.largest = slices.Max(sizes)
	floats.AddConst(-l.largest, sizes)
	l.smallest = slices.Min(sizes)
	l.fitCurves(sizes, e.logWorks)
	return l
}

// chooseTerms takes the quantity with the clearest slope, then the clearest given that one, and so on.
// The exponents are scaled so that the first is 1 or -1.
func chooseTerms(e *evidence) []term {
	var terms []term
	for {
		var best *column
		clearest := float64(clearSlope)
		unexplained, _ := regress(e.logWorks, terms)
		for i := range e.columns {
			c := &e.columns[i]
			own, _ := regress(c.logs, terms)
			clarity := slopeOf(own, unexplained, len(terms)).clarity()
			if c.varies() && clarity > clearest {
				best = c
				clearest = clarity
			}
		}
		if best == nil {
			break
		}
		terms = append(terms, term{column: best})
	}
	_, exponents := regress(e.logWorks, terms)
	for i := range terms {
		terms[i].exponent = exponents[i] / max(math.Abs(exponents[0]), 0.05)
	}
	return terms
}

// regress fits ys to the terms' columns by least squares, and returns what is left and the coefficients.
func regress(ys []float64, terms []term) (residuals, coefficients []float64) {
	if len(terms) == 0 {
		return ys, nil
	}
	// The last column's coefficient is the slope between what the others leave of it and of ys.
	others, last := terms[:len(terms)-1], terms[len(terms)-1]
	own, ofLast := regress(last.logs, others)
	rest, coefficients := regress(ys, others)
	_, coefficient := stat.LinearRegression(own, rest, nil, false)
	floats.AddScaled(coefficients, -coefficient, ofLast)
	return floats.AddScaledTo(make([]float64, len(ys)), rest, -coefficient, own), append(coefficients, coefficient)
}

// fitCurves weighs a grid of curves by Bayes's rule, and keeps a fair choice of them.
func (l *law) fitCurves(sizes, logWorks []float64) {
	const (
		curvesKept = 64
		// Two more examples are imagined, which are off by this logarithm. A larger one keeps more curves in play.
		imaginedError = 0.05
	)
	n := float64(len(sizes))
	var grid []curve
	var logWeights []float64
	growing, offsets := make([]float64, len(sizes)), make([]float64, len(sizes))
	for _, g := range growths {
		for i, size := range sizes {
			growing[i] = g.growingPart(size)
		}
		for _, o := range overheads {
			for i := range sizes {
				offsets[i] = logWorks[i] - math.Log(o.value+growing[i]+math.SmallestNonzeroFloat32)
			}
			level, variance := stat.PopMeanVariance(offsets, nil)
			squares := n*variance + 2*imaginedError*imaginedError
			grid = append(grid, curve{g.exponential, g.rate, o.value, level})
			logWeights = append(logWeights, math.Log(g.weight*o.weight)-(n+1)/2*math.Log(squares))
		}
	}
	best := floats.MaxIdx(logWeights)
	weights := make([]float64, len(grid))
	for i := range weights {
		weights[i] = math.Exp(logWeights[i] - logWeights[best])
	}
	for _, i := range spreadOver(weights, curvesKept) {
		l.curves = append(l.curves, grid[i])
	}
	for _, size := range sizes {
		l.fitted = append(l.fitted, grid[best].logWork(size))
	}
	off := floats.Distance(l.fitted, logWorks, 2)
	l.noise = math.Sqrt((off*off + 2*imaginedError*imaginedError) / max(1, n-1-float64(len(l.terms))))
}

// spreadOver returns so many indices in order, each about as often as its weight asks.
func spreadOver(weights []float64, count int) []int {
	sums := floats.CumSum(make([]float64, len(weights)), weights)
	indices := make([]int, count)
	for i := range indices {
		indices[i], _ = slices.BinarySearch(sums, (float64(i)+0.5)/float64(count)*sums[len(sums)-1])
	}
	return indices
}

// overheads are those of the grid, each with its weight before any example is seen.
var overheads = []weighted{{0, 2}, {0.001, 1}, {0.003, 1}, {0.01, 1}, {0.02, 1}, {0.04, 1}, {0.08, 1}, {0.15, 1}, {0.3, 1}, {0.6, 1}, {1.2, 1}, {3, 1}}

type weightedCurve struct {
	curve
	weight float64
}

// growths are the grid's growing parts, likewise. Whole powers are the most likely.
var growths = func() (all []weightedCurve) {
	for tenths := 1; tenths <= 40; tenths++ {
		power := float64(tenths) / 10
		weight := 1 / max(1, power*power)
		if tenths%10 == 0 {
			weight *= 30
		}
		all = append(all, weightedCurve{curve{rate: power}, weight})
	}
	// An exponential curve fits only near its true rate, so wider steps would let a power win in its place.
	for rate := 1.0; rate < 30; rate *= 1.03 {
		all = append(all, weightedCurve{curve{exponential: true, rate: rate}, 0.1})
	}
	return all
}()

// sizeOf returns the size of one of the job's tasks.
func (l *law) sizeOf(task model.SampledTask) float64 {
	size := -l.largest
	for _, t := range l.terms {
		size += t.exponent * t.logIn(task)
	}
	return size
}

// doubtAt returns the spread of what all curves may get wrong at a size: this run
// as a whole may differ, and beyond the examples a program may change its ways.
func (l *law) doubtAt(size float64) float64 {
	const betweenRuns = 0.06 // A larger value makes promises safer, and later.
	ofLevel := math.Hypot(betweenRuns, l.noise/math.Sqrt(float64(len(l.fitted))))
	return math.Hypot(ofLevel, l.bendAt(size))
}

// bendAt returns the spread that allows for a bend which the examples do not show. Just beyond them
// the curves may all agree and be wrong. Further out they part by themselves, and less is added.
func (l *law) bendAt(size float64) float64 {
	// Larger spreads make promises safer, and later.
	const (
		nearSpread    = 0.115
		nearDistance  = 0.3 // The near spread is reached so far beyond the examples.
		spreadPerSize = 0.08
	)
	beyond := max(0, size, l.smallest-size)
	least := max(nearSpread*min(1, beyond/nearDistance), spreadPerSize*beyond)
	logWorks := make([]float64, len(l.curves))
	for i, c := range l.curves {
		logWorks[i] = c.logWork(size)
	}
	return math.Sqrt(max(0, least*least-stat.PopVariance(logWorks, nil)))
}

package forecast

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A growth is how much longer a job may take because of a quantity whose effect is not known,
// and which lies outside the range of the examples. The zero growth is none.
type growth struct {
	quantity model.Quantity
	factors  points // These are logarithms, with weight 1 in all.
	capped   bool   // The average task may grow by more than the factors say.
}

// mostFactor caps a growth, so that other work can still be planned around the job.
// No promise rests on a growth that the cap has cut short.
const mostFactor = 10_000

// These are the exponents with which work may follow a quantity, with their weights before any example is seen.
var (
	argumentExponents = []weighted{{0, 0.5}, {0.5, 0.12}, {1, 0.28}, {1.5, 0.04}, {2, 0.06}}
	inputExponents    = []weighted{{0, 0.15}, {0.5, 0.2}, {1, 0.55}, {1.5, 0.04}, {2, 0.06}}
)

// growthOf returns the growth of the quantity that may add most to a job's work.
func (e *evidence) growthOf(sample model.Sample) growth {
	// A smaller factor than this, as a logarithm, is lost in the runs' own spread.
	const slightest = 0.1
	var worst growth
	most := slightest
	for i := range e.columns {
		c := &e.columns[i]
		if c.inLaw {
			continue
		}
		g := growth{quantity: c.quantity}
		for _, exponent := range e.exponentsOf(c) {
			factor := c.factor(sample, exponent.value)
			g.capped = g.capped || factor > mostFactor
			g.factors = append(g.factors, point{math.Log(min(factor, mostFactor)), exponent.weight})
		}
		if g.capped {
			return g
		}
		// A Dist has a tail beyond its last point, which would show growth where there is none.
		largest := g.factors[len(g.factors)-1].log
		if cautious := min(g.factors.dist().exceeded(0.05), largest); cautious > most {
			worst = g
			most = cautious
		}
	}
	return worst
}

// exponentsOf weighs a quantity's exponents by the examples, and leaves out those that they rule out.
func (e *evidence) exponentsOf(c *column) []weighted {
	const (
		ruledOut = 0.02
		// Small inputs may all take as long as the program needs to start. So for
		// inputs, this share of the weight stays as it was, whatever the examples say.
		inputDoubt = 0.25
	)
	prior, kept := argumentExponents, 0.0
	if c.quantity == model.InputSize {
		prior = inputExponents
		kept = inputDoubt
	}
	// Where a quantity has moved in step with those of the law, the examples cannot tell its effect from theirs.
	own := c.logs
	if e.law != nil {
		own, _ = regress(c.logs, e.law.terms)
	}
	seen := slopeOf(own, e.unexplained, 0)
	likely := make([]float64, len(prior))
	sum := 0.0
	for i, exponent := range prior {
		off := (exponent.value - max(0, seen.value)) / seen.err
		likely[i] = exponent.weight * math.Pow(1+off*off/8, -4.5) // This is Student's t.
		sum += likely[i]
	}
	var exponents []weighted
	for i, exponent := range prior {
		if weight := kept*exponent.weight + (1-kept)*likely[i]/sum; weight > ruledOut {
			exponents = append(exponents, weighted{exponent.value, weight})
		}
	}
	return exponents
}

// factor returns how much longer the average task is, if work grows
// with an exponent outside the column's range.
func (c *column) factor(sample model.Sample, exponent float64) float64 {
	var sum, tasks float64
	for _, task := range sample.Tasks {
		distance := max(0, c.logIn(task)-c.high)
		if c.quantity != model.InputSize {
			// A smaller argument, such as a tolerance, may also take longer.
			distance = max(distance, (c.low-c.logIn(task))/2)
		}
		sum += float64(task.Weight) * math.Exp(exponent*distance)
		tasks += float64(task.Weight)
	}
	return sum / tasks
}

// widen returns the distribution of a length times the growth.
func (g growth) widen(ps points) points {
	if g.factors == nil {
		return ps
	}
	var widened points
	for _, factor := range g.factors {
		widened.add(ps, factor.log, 1, factor.weight)
	}
	return widened
}

package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// An example is a finished task whose quantities are known.
type example struct {
	Work   model.Duration             `json:"work"`
	Values map[model.Quantity]float64 `json:"values"`
}

// More examples show the effect of a quantity better, and follow a changed program later.
const examplesKept = 64

func examplesKey(job *model.Job) model.Kind { return cmp.Or(job.Family, job.Kind) }

// learnExample keeps a finished task, if it is in its job's sample.
func (h *History) learnExample(job *model.Job, task *model.Task, work model.Duration) {
	if len(job.Sample.Tasks) == 0 {
		return
	}
	values := job.Sample.Values(task.Number)
	if values == nil {
		return
	}
	learned := example{work, map[model.Quantity]float64{}}
	for i, quantity := range job.Sample.Quantities {
		learned.Values[quantity] = values[i]
	}
	examples := h.examples.Edit(examplesKey(job))
	*examples = appendCapped(*examples, learned, examplesKept)
	delete(h.evidence, examplesKey(job))
	clear(h.latest)
}

// Evidence is what a kind's examples say of the quantities that a job has.
type evidence struct {
	asked       []model.Quantity // These are the job's quantities.
	logWorks    []float64        // There is one for each example.
	columns     []column
	law         *law      // It is nil unless some quantity clearly bears on the work.
	unexplained []float64 // This is how far each of logWorks lies from what the law says, or from their mean.
}

// A column is one quantity in all examples.
type column struct {
	quantity  model.Quantity
	index     int     // This is its place in the job's sample.
	zero      float64 // This stands in for a value of zero, which has no logarithm.
	logs      []float64
	low, high float64 // These are the least and the greatest of logs.
	inLaw     bool
}

// evidenceFor returns the evidence for a job, or nil if there is none.
func (h *History) evidenceFor(job *model.Job) *evidence {
	key, quantities := examplesKey(job), job.Sample.Quantities
	if len(quantities) == 0 || h.examples.Get(key) == nil {
		return nil
	}
	if cached := h.evidence[key]; cached == nil || !slices.Equal(cached.asked, quantities) {
		h.evidence[key] = newEvidence(*h.examples.Get(key), quantities)
	}
	return h.evidence[key]
}

// newEvidence goes by the quantities that the newest example has too, and by the examples that have all of those.
func newEvidence(all []example, quantities []model.Quantity) *evidence {
	e := &evidence{asked: quantities}
	examples := slices.Clone(all)
	for i, quantity := range quantities {
		lacks := func(x example) bool {
			_, has := x.Values[quantity]
			return !has
		}
		if !lacks(all[len(all)-1]) {
			e.columns = append(e.columns, column{quantity: quantity, index: i})
			examples = slices.DeleteFunc(examples, lacks)
		}
	}
	for _, x := range examples {
		e.logWorks = append(e.logWorks, logOf(x.Work))
	}
	for i := range e.columns {
		e.columns[i].fill(examples)
	}
	e.law = fitLaw(e)
	mean := stat.Mean(e.logWorks, nil)
	for i, logWork := range e.logWorks {
		if e.law != nil {
			mean = e.law.fitted[i]
		}
		e.unexplained = append(e.unexplained, logWork-mean)
	}
	return e
}

func (c *column) fill(examples []example) {
	c.zero = 0.1
	for _, x := range examples {
		if value := x.Values[c.quantity]; value > 0 {
			c.zero = min(c.zero, value/10)
		}
	}
	for _, x := range examples {
		c.logs = append(c.logs, math.Log(cmp.Or(x.Values[c.quantity], c.zero)))
	}
	c.low = slices.Min(c.logs)
	c.high = slices.Max(c.logs)
}

// logIn returns the logarithm of the column's quantity in one of the job's tasks.
func (c *column) logIn(task model.SampledTask) float64 {
	return math.Log(cmp.Or(task.Values[c.index], c.zero))
}

// varies reports whether the values differ by a fifth or more, which dates and the like do not.
func (c *column) varies() bool { return c.high-c.low > math.Log(1.2) }

// A slope is the exponent with which work follows a quantity, and that figure's standard error.
type slope struct{ value, err float64 }

// slopeOf regresses ys on xs, where so many other terms have been fitted to ys before.
func slopeOf(xs, ys []float64, fitted int) slope {
	// A few runs may agree by luck, so one more is imagined that is off by this logarithm.
	const imaginedError = 0.05
	freedom := float64(len(xs) - 2 - fitted)
	scatter := stat.PopVariance(xs, nil) * float64(len(xs))
	if freedom < 1 || scatter < 1e-6 {
		return slope{0, math.Inf(1)}
	}
	intercept, value := stat.LinearRegression(xs, ys, nil, false)
	squares := imaginedError * imaginedError
	for i, x := range xs {
		off := ys[i] - intercept - value*x
		squares += off * off
	}
	// The last factor allows for the error's own doubt, as Student's t would.
	return slope{value, math.Sqrt(squares/freedom/scatter) * (1 + 2/freedom)}
}

// clarity returns how many standard errors the slope is from zero, or 0 if it is too slight to matter.
func (s slope) clarity() float64 {
	if math.Abs(s.value) < 0.05 {
		return 0
	}
	return math.Abs(s.value) / s.err
}

// A slope of this clarity is taken to be real. A lower limit finds an effect sooner, and finds more in noise.
const clearSlope = 3

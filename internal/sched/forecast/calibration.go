package forecast

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Calibration corrects chances from how earlier ones turned out. A plan knows
// nothing of jobs still to come, and little of how it will be revised, so what
// it overlooks is learned: by Bayesian logistic regression, one outcome at a
// time. With no outcomes it leaves every chance as it is.
type Calibration struct {
	table *model.Table[string, weights]
}

// Features describe a job's situation when its chance is stated. Each is of the
// order of 1. Their order is stored, so a change needs a new table.
type Features [16]float64

// weights are what is believed about the signs: a normal distribution.
type weights struct {
	Mean       Features                  `json:"mean"`
	Covariance [len(Features{})]Features `json:"covariance"`
}

const (
	priorVariance = 0.15
	wander        = 1e-4  // the share of that doubt that returns with each outcome, so that it never stops learning
	temper        = 0.7   // what an outcome counts for, since those of one burst are much alike
	surest        = 0.002 // no chance is taken for nearer than this to 0 or 1
)

// NewCalibration opens the calibration in memory.
func NewCalibration(memory *model.Memory) *Calibration {
	return &Calibration{model.OpenTable[string, weights](memory, "calibration/1")}
}

// LogOdds returns the logarithm of a chance's odds, short of certainty.
func LogOdds(chance float64) float64 {
	chance = min(max(chance, surest), 1-surest)
	return math.Log(chance / (1 - chance))
}

// Shifted returns a chance with so much added to its log odds.
func Shifted(chance, shift float64) float64 {
	if shift == 0 {
		return chance
	}
	return 1 / (1 + math.Exp(-LogOdds(chance)-shift))
}

// Shift returns what to add to the log odds of a chance that is stated under these signs.
func (c *Calibration) Shift(signs *Features) float64 {
	if w := c.table.Get(""); w != nil {
		return w.Mean.Dot(signs)
	}
	return 0
}

// Learn takes in how a chance, as it was before any correction, turned out.
func (c *Calibration) Learn(chance float64, signs *Features, onTime bool) {
	fresh := c.table.Get("") == nil
	w := c.table.Edit("")
	var gain Features
	for i := range gain {
		if fresh {
			w.Covariance[i][i] = priorVariance
		}
		w.Covariance[i][i] += wander * max(0, priorVariance-w.Covariance[i][i])
		gain[i] = w.Covariance[i].Dot(signs)
	}
	said := Shifted(chance, w.Mean.Dot(signs))
	surprise := -said
	if onTime {
		surprise++
	}
	// One Newton step. A surprise counts as at least as telling as it is large, which keeps the step short.
	surprise *= temper
	information := max(said*(1-said)*temper, math.Abs(surprise)/4)
	damping := 1 / (1 + information*gain.Dot(signs))
	for i := range gain {
		w.Mean[i] += gain[i] * surprise * damping
		for j := range gain {
			w.Covariance[i][j] -= gain[i] * gain[j] * information * damping
		}
	}
}

// Dot weighs each sign by its counterpart, and returns the sum.
func (s *Features) Dot(other *Features) (sum float64) {
	for i := range s {
		sum += s[i] * other[i]
	}
	return sum
}

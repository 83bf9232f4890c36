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

// weights is the normal distribution that is believed of the regression's weights.
type weights struct {
	Mean       Features                  `json:"mean"`
	Covariance [len(Features{})]Features `json:"covariance"`
}

const (
	// Each weight starts with this variance. A larger one learns faster, and chases noise.
	priorVariance = 0.15
	// This share of the variance that was lost returns with each outcome, so that learning never
	// stops. More follows a changing workload sooner, and less gives steadier chances.
	forgetting = 1e-4
	// An outcome counts for less than one, since those of one burst are much alike.
	outcomeWeight = 0.7
	// No chance is taken to be nearer than this to 0 or 1. A smaller limit lets a plan that
	// is wrongly sure of itself outweigh any correction.
	leastChance = 0.002
)

// NewCalibration opens the calibration in memory.
func NewCalibration(memory *model.Memory) *Calibration {
	return &Calibration{model.OpenTable[string, weights](memory, "calibration/1")}
}

// LogOdds returns the logarithm of a chance's odds. It is finite even for 0 and 1.
func LogOdds(chance float64) float64 {
	chance = min(max(chance, leastChance), 1-leastChance)
	return math.Log(chance / (1 - chance))
}

// Shifted returns a chance with so much added to its log odds.
func Shifted(chance, shift float64) float64 {
	if shift == 0 {
		return chance
	}
	return 1 / (1 + math.Exp(-LogOdds(chance)-shift))
}

// Shift returns what to add to the log odds of a chance that is stated under these features.
func (c *Calibration) Shift(features *Features) float64 {
	if w := c.table.Get(""); w != nil {
		return w.Mean.Dot(features)
	}
	return 0
}

// Learn takes in how a chance, as it was before any correction, turned out.
func (c *Calibration) Learn(chance float64, features *Features, onTime bool) {
	fresh := c.table.Get("") == nil
	w := c.table.Edit("")
	var gain Features
	for i := range gain {
		if fresh {
			w.Covariance[i][i] = priorVariance
		}
		w.Covariance[i][i] += forgetting * max(0, priorVariance-w.Covariance[i][i])
		gain[i] = w.Covariance[i].Dot(features)
	}
	stated := Shifted(chance, w.Mean.Dot(features))
	residual := -stated
	if onTime {
		residual++
	}
	// This is one Newton step. A large residual counts as much information, which keeps the step short.
	residual *= outcomeWeight
	information := max(stated*(1-stated)*outcomeWeight, math.Abs(residual)/4)
	damping := 1 / (1 + information*gain.Dot(features))
	for i := range gain {
		w.Mean[i] += gain[i] * residual * damping
		for j := range gain {
			w.Covariance[i][j] -= gain[i] * gain[j] * information * damping
		}
	}
}

// Dot returns the dot product.
func (s *Features) Dot(other *Features) (sum float64) {
	for i := range s {
		sum += s[i] * other[i]
	}
	return sum
}

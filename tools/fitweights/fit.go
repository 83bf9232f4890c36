package main

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
)

// priorVariance is how large a weight is expected to be. The prior keeps features that nearly
// repeat one another from getting huge weights of opposite sign. A smaller one shrinks all weights more.
const priorVariance = 4

// fit returns the most probable weights of a logistic regression in which a job's log odds are
// those of its planned chance, plus its crowding times the weighted sum of its features.
func fit(samples []promise.Sample) (forecast.Features, error) {
	if !slices.ContainsFunc(samples, func(s promise.Sample) bool { return s.Crowding > 0 }) {
		return forecast.Features{}, errors.New("no job with a deadline arrived at a crowded pool, so the weights had no effect; use busier scenarios")
	}
	n := float64(len(samples))
	problem := optimize.Problem{
		Func: func(w []float64) float64 {
			return logLoss(samples, forecast.Features(w)) + floats.Dot(w, w)/(2*priorVariance*n)
		},
		Grad: func(gradient, w []float64) {
			floats.ScaleTo(gradient, 1/(priorVariance*n), w)
			for i := range samples {
				s := &samples[i]
				residual := 1 / (1 + math.Exp(-logOdds(s, forecast.Features(w))))
				if s.OnTime {
					residual--
				}
				floats.AddScaled(gradient, residual*s.Crowding/n, s.Features[:])
			}
		},
	}
	var start forecast.Features
	result, err := optimize.Minimize(problem, start[:], &optimize.Settings{GradientThreshold: 1e-7}, &optimize.BFGS{})
	if err != nil {
		return forecast.Features{}, err
	}
	return forecast.Features(result.X), nil
}

func logOdds(s *promise.Sample, weights forecast.Features) float64 {
	return forecast.LogOdds(s.Planned) + s.Crowding*weights.Dot(&s.Features)
}

// logLoss returns the mean negative logarithm of the chance that the weights give to what happened.
func logLoss(samples []promise.Sample, weights forecast.Features) float64 {
	var sum float64
	for i := range samples {
		ofOutcome := logOdds(&samples[i], weights)
		if !samples[i].OnTime {
			ofOutcome = -ofOutcome
		}
		sum += math.Log1p(math.Exp(-ofOutcome))
	}
	return sum / float64(len(samples))
}

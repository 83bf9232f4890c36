// Package papers holds the policies of the three papers that duly implements:
// Biggest Hole (advance*.go and egedf.go), Deadline Hit Count (dhc*.go) and the
// ant heuristic AHSWDG (ahswdg*.go).
package papers

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// withMeans returns the mean run times that the papers predict by, and the observers that learn them.
// Those keep the default policy's history too, so that none is missing after a change of policy.
func withMeans(env *policy.Env) (*forecast.Means, []policy.Observer) {
	means := forecast.NewMeans(env.Memory)
	return means, []policy.Observer{means, forecast.NewHistory(env.Memory)}
}

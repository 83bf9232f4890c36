package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// Random queues each task at a site drawn by lot, and draws again after a failure.
func Random(env *Env) Policy {
	history := forecast.NewHistory(env.Memory)
	return Policy{Planner: newRouter(env, predict.ByEstimate(history), byLot), Observers: []Observer{history}, Checkpoints: Hourly}
}

func byLot(r *router, job *model.Job, tasks int, sites []*model.Site) {
	drawn := make([]int, len(sites))
	for range tasks {
		drawn[r.Rand.IntN(len(sites))]++
	}
	for i, site := range sites {
		if drawn[i] > 0 {
			r.send(parcel{job: job, tasks: drawn[i]}, site)
		}
	}
}

package queue

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/policy/router"
)

// Random queues each task at a site drawn by lot, and draws again after a failure.
func Random(env *policy.Env) policy.Policy {
	history := forecast.NewHistory(env.Memory)
	return policy.Policy{Planner: router.New(env, predict.ByEstimate(history), routeAtRandom), Observers: []policy.Observer{history}, Checkpoints: policy.Hourly}
}

func routeAtRandom(r *router.Router, job *model.Job, tasks int, sites []*model.Site) {
	drawn := make([]int, len(sites))
	for range tasks {
		drawn[r.Rand.IntN(len(sites))]++
	}
	for i, site := range sites {
		if drawn[i] > 0 {
			r.Send(router.Batch{Job: job, Tasks: drawn[i]}, site)
		}
	}
}

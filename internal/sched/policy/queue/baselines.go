// Package queue holds the baselines: the policies of classic batch systems.
// They promise nothing and reject nothing. They plan with the user's estimate,
// and jobs that can checkpoint do so hourly.
package queue

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// FCFS starts jobs in order of submission, and lets none overtake.
func FCFS(env *policy.Env) policy.Policy { return queuePolicy(env, firstCome, false) }

// EASY is FCFS in which a job may overtake if that does not delay the head.
func EASY(env *policy.Env) policy.Policy { return queuePolicy(env, firstCome, true) }

// EDF is EASY with the earliest deadline first.
func EDF(env *policy.Env) policy.Policy { return queuePolicy(env, earliestDeadline, true) }

// SJF is EASY with the smallest job first.
func SJF(env *policy.Env) policy.Policy { return queuePolicy(env, smallest, true) }

func firstCome(*model.Job, model.Duration) float64 { return 0 }

func earliestDeadline(job *model.Job, _ model.Duration) float64 { return float64(job.Deadline) }

func smallest(job *model.Job, work model.Duration) float64 {
	return float64(work) * float64(job.Needs.CPUs)
}

func queuePolicy(env *policy.Env, order rank, backfills bool) policy.Policy {
	history := forecast.NewHistory(env.Memory)
	return policy.Policy{
		Planner:     &planner{Env: env, history: history, rank: order, backfills: backfills},
		Observers:   []policy.Observer{history},
		Checkpoints: policy.Hourly,
		OrdersAhead: true,
	}
}

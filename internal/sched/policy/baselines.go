package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The baselines promise nothing and reject nothing. They plan with the user's
// estimate, and jobs that can checkpoint do so hourly.

// FCFS starts jobs in order of submission, and lets none overtake.
func FCFS(env *Env) Policy { return queueing(env, firstCome, false) }

// EASY is FCFS in which a job may overtake if that does not delay the head.
func EASY(env *Env) Policy { return queueing(env, firstCome, true) }

// EDF is EASY with the earliest deadline first.
func EDF(env *Env) Policy { return queueing(env, earliestDeadline, true) }

// SJF is EASY with the smallest job first.
func SJF(env *Env) Policy { return queueing(env, smallest, true) }

func firstCome(*model.Job, model.Duration) float64 { return 0 }

func earliestDeadline(job *model.Job, _ model.Duration) float64 { return float64(job.Deadline) }

func smallest(job *model.Job, work model.Duration) float64 {
	return float64(work) * float64(job.Needs.CPUs)
}

func queueing(env *Env, order rank, backfills bool) Policy {
	history := forecast.NewHistory(env.Memory)
	return Policy{
		Planner:     &queue{Env: env, history: history, rank: order, backfills: backfills},
		Observers:   []Observer{history},
		Checkpoints: Hourly,
		OrdersAhead: true,
	}
}

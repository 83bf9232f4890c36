package promise

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// Duly is the default policy. It books work in order of deadline, lets later
// work fill the holes, and decides everything else by one quantity: the chance
// of being on time. It promises a job only if that reaches the confidence and
// no earlier promise loses its footing.
func Duly(env *policy.Env) policy.Policy { return DulyWithout("")(env) }

// A Part of the default policy can be switched off, to measure what it contributes.
type Part string

// The parts.
const (
	Learning    Part = "learning"    // of run times; without it, estimates are taken at their word
	Reliability Part = "reliability" // of sites; without it, none is expected to fail
	YoungDaly   Part = "young-daly"  // without it, checkpoints are hourly
	Triage      Part = "triage"      // a job with little hope gives up its turn
	Repacking   Part = "repacking"   // a job goes ahead of its turn if that earns it a promise and breaks none
	Suspension  Part = "suspension"
	Migration   Part = "migration"
	Backups     Part = "backups"
	Calibration Part = "calibration"
)

// Parts lists the parts.
func Parts() []Part {
	return []Part{Learning, Reliability, YoungDaly, Triage, Repacking, Suspension, Migration, Backups, Calibration}
}

// DulyWithout returns the default policy with one part switched off.
func DulyWithout(off Part) policy.Maker {
	return func(env *policy.Env) policy.Policy {
		k := newKeeper(env, off)
		s := newSteward(k)
		p := policy.Policy{Planner: k, Observers: []policy.Observer{s}, Checkpoints: k.youngDaly, Pipelines: s, Advise: s.advise, OrdersAhead: true}
		if off != Learning {
			p.Observers = append(p.Observers, k.history)
		}
		if off != Reliability {
			p.Observers = append(p.Observers, k.reliability)
		}
		if off == YoungDaly {
			p.Checkpoints = policy.Hourly
		}
		return p
	}
}

// youngDaly paces checkpoints by the site's hazard and their cost. Even a site
// that never fails gets one now and then, since that record may be luck.
func (k *keeper) youngDaly(a *model.Attempt) model.Duration {
	cost := a.Job.CheckpointCost
	return min(k.reliability.Hazard(a.Site(), k.Now).Interval(cost), max(model.Hour, 200*cost))
}

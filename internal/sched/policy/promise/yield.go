package promise

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// An attempt yields when it gives its room to more urgent work. It does so by saving a
// checkpoint and stopping. This file holds who can yield, what that frees, and what it costs.

// canYield reports whether a job's attempts have a way to yield.
func (e *env) canYield(job *model.Job) bool { return job.Checkpoints && e.uses(Suspension) }

// mayYieldNow reports whether an attempt can yield, and has run for long enough to be worth the cost.
func (e *env) mayYieldNow(r *running) bool {
	// A longer least run wastes less on saving and resuming, and delays more rescues.
	const leastRunInCosts = 2
	return e.canYield(r.Job) && r.Suspendable() && e.Now.Sub(r.Start) > leastRunInCosts*yieldCost(r.Job)
}

// yieldCost returns how long one of a job's attempts takes to yield, and again to resume.
func yieldCost(job *model.Job) model.Duration { return job.CheckpointCost }

// yield asks the attempt to give up its room.
func (r *running) yield(d policy.Dispatcher) { d.Suspend(r.Attempt) }

// isYielding reports whether the attempt has been asked to.
func (r *running) isYielding() bool { return r.Intent == model.ToSuspend }

// freedByYielding returns what other work can use once the attempt has yielded.
func (r *running) freedByYielding() model.Resources { return r.Job.Needs }

// yieldEnds returns when the attempt's room would be free if it began to yield now.
func (r *running) yieldEnds(now model.Time) model.Time { return now.Add(max(yieldCost(r.Job), 1)) }

// noticeAfter returns the pool's yieldNotice once an attempt of the job has started. It is a
// quarter more than the dearest recent yield takes, and fades by a 64th with each cheaper one.
// A longer notice idles more room before a rescue, and a shorter one makes the rescue late.
func noticeAfter(notice model.Duration, job *model.Job) model.Duration {
	return max(yieldCost(job)*5/4, notice-notice/64)
}

// brokenPromise is the loss of an attempt that must not yield.
const brokenPromise = 1

// lossByYielding returns how much of its chance an attempt loses by being away for so long,
// or brokenPromise if that would take a promised job below its confidence.
func (p *pool) lossByYielding(r *running, away model.Duration) float64 {
	const (
		// Every yield counts as at least this loss. A higher one favours a few large victims over many small ones.
		leastLoss = 0.003
		// Yielding and resuming take two costs. Two more allow for delays, and spare victims with little slack.
		costsAway = 4
		// The risk of a longer absence counts in full once the absence is a quarter of what the attempt has left.
		fullRiskAt = 4
		// A victim may be made to yield again, so its loss counts for more than the gain of a rescue.
		lossWeight = 1.5
	)
	job := r.Job
	if job.Deadline == model.Never {
		return leastLoss
	}
	away += costsAway * yieldCost(job)
	timeLeft := job.Deadline.Sub(r.workFrom)
	if job.Waiting() > 0 { // The rest of its sweep must fit in after it.
		timeLeft -= model.Millis(p.timeFor(r.state.waitingDemand()))
	}
	pace := job.PaceAt(r.Site())
	before := r.workLeft.Within(timeLeft.Times(pace))
	after := r.workLeft.Within((timeLeft - away).Times(pace))
	if job.Standing.Promised() && before >= job.Confidence && after < job.Confidence {
		return brokenPromise
	}
	// It may be away for longer than planned, which matters less the more slack it has.
	slack := max(0, job.Deadline.Sub(r.cautiousEnd))
	tightness := float64(away) / float64(away+slack)
	riskOfLonger := after * tightness * tightness / 2 * min(1, fullRiskAt*float64(away)/float64(r.likelyEnd.Sub(p.Now)))
	return leastLoss + lossWeight*(before-after+riskOfLonger)
}

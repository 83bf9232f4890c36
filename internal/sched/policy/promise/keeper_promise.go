package promise

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A trial is what would come of adding a job to the plan.
type trial struct {
	odds     odds
	stated   *statement
	standing model.Standing
	harmed   *entry // the promise that it would put at risk if it took its turn
}

func (k *keeper) Quote(job *model.Job) (model.Verdict, func()) {
	e := &entry{Job: job}
	k.refresh(e)
	t := k.try(e)
	verdict := model.Verdict{Outlook: k.outlook(e, &t.odds), Promised: t.standing.Promised()}
	if t.harmed != nil && verdict.Chance != nil {
		verdict.Reason = model.Reason{Cause: model.BreaksPromise, Job: t.harmed.ID}
	}
	if !verdict.Promised && verdict.Chance != nil && verdict.SafeBy != model.Never {
		verdict.SafeBy = k.earliestPromise(*e, t)
	}
	return verdict, func() { job.Standing, e.stated, k.entries[job.ID] = t.standing, t.stated, e }
}

// try lays out the plan with a job that is not among the waiting ones. Before
// it gives up on a promise, it repacks the plan with the job in front.
func (k *keeper) try(e *entry) trial {
	k.review()
	defer func(was model.Standing) { e.Standing = was }(e.Standing)
	if e.Standing = model.Booked; e.PreferCost {
		k.price(e)
	}
	t := k.judge(e, model.Promised)
	switch {
	case t.standing == model.Standby:
		e.Standing = model.Standby
		k.layOutWith(e)
		t.odds, t.stated = k.calibrated(e)
	case t.standing == model.Booked && k.worthRepacking(e, t.odds):
		if repacked := k.judge(e, model.Leading); repacked.standing == model.Leading {
			return repacked
		}
	}
	return t
}

// worthRepacking reports whether only waiting keeps a job from a promise, in a queue short enough to be laid out in full.
func (k *keeper) worthRepacking(e *entry, o odds) bool {
	return k.off != Repacking && len(k.waiting) > 0 && len(k.waiting) <= k.draft.horizon &&
		e.Waiting() > 0 && e.Deadline != model.Never && e.forecast.Basis.Known() &&
		o.origin != model.Never && k.atOnce(e, o).by(e.Deadline) >= e.Confidence
}

// judge gives a job the standing that it hopes for, if it earns that and harms no promise.
func (k *keeper) judge(e *entry, hoped model.Standing) trial {
	e.Standing = hoped
	k.layOutWith(e)
	t := trial{standing: model.Booked}
	if t.odds, t.stated = k.calibrated(e); e.Deadline == model.Never {
		return t // it goes last, and so harms nobody
	}
	if e.tier < forlorn && e.Waiting() > 0 {
		if t.harmed = k.swamped(e); t.harmed == nil {
			t.harmed = k.harmed(e)
		}
	}
	if t.harmed != nil {
		t.standing = model.Standby
	} else if e.forecast.Basis.Known() && t.odds.by(e.Deadline) >= e.Confidence {
		t.standing = hoped
	}
	return t
}

// layOutWith makes a layout with a slot for a job that need not be among the waiting ones.
func (k *keeper) layOutWith(e *entry) {
	guest := k.list(e)
	k.layOut(toForecast, e)
	k.place(e)
	if guest {
		k.delist(e)
	}
}

// harmed returns a promised job that waits behind a newcomer in the last
// layout, is below its confidence there, and would be better off without it.
func (k *keeper) harmed(newcomer *entry) *entry {
	const mostShaky, noticeable = 4, 0.01
	first := 0
	if newcomer.Standing != model.Leading {
		first, _ = slices.BinarySearchFunc(k.waiting, newcomer, byTurn)
	}
	var shaky []*entry
	var chances []float64
	for _, e := range k.waiting[first:min(len(k.waiting), first+k.draft.reach())] {
		if !e.Standing.Promised() || e.laidOut != k.draft.serial || e.Tasks == 1 && e.slot.origin.Add(2*e.slot.slip) < k.latest(e) {
			continue
		}
		o := k.odds(e)
		chance := o.by(e.Deadline)
		if chance >= e.Confidence || k.yields > 0 && e.Tasks == 1 && k.rescue(e, max(k.Now+1, e.NotBefore), option{}).chance >= e.Confidence {
			continue
		}
		if shaky, chances = append(shaky, e), append(chances, chance); len(shaky) == mostShaky {
			break
		}
	}
	if len(shaky) > 0 {
		k.layOut(toForecast, nil)
	}
	for i, e := range shaky {
		k.place(e)
		if o := k.odds(e); o.by(e.Deadline) > chances[i]+noticeable {
			return e
		}
	}
	return nil
}

// earliestPromise returns a deadline by which an unpromised job would be
// promised. A later deadline is also a later turn, so each guess is tried, and
// one that fails is followed by a bolder one.
func (k *keeper) earliestPromise(e entry, t trial) model.Time {
	const guesses = 4
	job := *e.Job
	e.Job = &job
	for guess := range model.Duration(guesses) {
		next := t.odds.safeBy(job.Confidence)
		if t.harmed != nil {
			next = max(next, t.harmed.Deadline)
		}
		if next == model.Never {
			return next
		}
		job.Deadline = max(next, job.Deadline.Add(1+job.Deadline.Sub(max(k.Now, job.NotBefore))*guess*guess*guess/64))
		if t = k.try(&e); t.standing.Promised() {
			return job.Deadline
		}
	}
	return max(job.Deadline, t.odds.safeBy(job.Confidence))
}

func (k *keeper) Outlook(job *model.Job) model.Outlook {
	k.review()
	e := k.entry(job)
	if k.refresh(e); job.Waiting() > 0 {
		k.layOutWith(e)
	}
	o, _ := k.calibrated(e)
	return k.outlook(e, &o)
}

func (k *keeper) outlook(e *entry, o *odds) model.Outlook {
	out := model.NoOutlook()
	if out.Basis = e.forecast.Basis; !out.Basis.Known() && !slices.ContainsFunc(e.Attempts, reportsProgress) {
		out.Reason.Cause = model.NoBasis
		return out
	}
	out.Expect, out.SafeBy = o.median(), o.safeBy(e.Confidence)
	if e.Deadline == model.Never {
		out.Reason.Cause = model.NoDeadline
		return out
	}
	// A correction that raises the chance holds for this deadline alone.
	chance := o.by(e.Deadline)
	if chance > 0.5 {
		out.Expect = min(out.Expect, e.Deadline)
	}
	if out.Chance = &chance; chance >= e.Confidence {
		out.SafeBy = min(out.SafeBy, e.Deadline)
	} else {
		out.Reason.Cause = k.obstacle(e, *o)
	}
	return out
}

func reportsProgress(a *model.Attempt) bool { return a.Job.Tasks == 1 && a.Progress > 0 }

// atOnce returns the odds that a job would have if it waited for nobody.
func (k *keeper) atOnce(e *entry, o odds) *odds {
	o.origin, o.slip, o.gain, o.shift = min(o.origin, max(k.Now, e.NotBefore)), 0, 0, 0
	return &o
}

// obstacle says what keeps a job's chance below its confidence, by taking away
// one thing after another until that closes most of the gap.
func (k *keeper) obstacle(e *entry, o odds) model.Cause {
	if o.origin == model.Never {
		return model.NoSite
	}
	enough, freed := (o.by(e.Deadline)+2*e.Confidence)/3, k.atOnce(e, o)
	if freed.by(e.Deadline) >= enough {
		return model.Crowded
	}
	if freed.run.Here.Hazard = (forecast.Hazard{}); freed.by(e.Deadline) >= enough {
		return model.Unreliable
	}
	return model.TooLong
}

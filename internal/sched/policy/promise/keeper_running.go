package promise

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// tendRunning looks after the attempts whose forecast has changed: it moves
// those that are at risk and would do better elsewhere, and backs up those that
// a fault would make late. Then it puts idle, faster sites to use. It returns
// when to look again.
func (k *keeper) tendRunning(d policy.Dispatcher) model.Time {
	for acted := false; len(k.untended) > 0 && !acted; { // after that, what is free has changed
		s := k.untended[0]
		k.untended, s.untended = k.untended[1:], false
		acted = !s.Outcome.Ended() && k.movable(s) && k.tendAtRisk(d, s)
	}
	if len(k.grounds) == 1 {
		return model.Never
	}
	wake := model.Never
	for i := range k.grounds {
		if g := &k.grounds[i]; g.racers > 0 {
			wake = min(wake, g.review) // a straggler causes no event
		}
	}
	if k.yields == 0 {
		return wake
	}
	if k.off != Migration && len(k.waiting) == 0 {
		k.hasten(d)
	}
	return min(wake, k.Now.Add(k.trend.length()/4))
}

func (k *keeper) tendLater(s *seat) {
	if !s.untended && len(k.grounds) > 1 && s.Job.Deadline != model.Never && (s.Job.Checkpoints || s.Job.Backups) {
		s.untended, k.untended = true, append(k.untended, s)
	}
}

// movable reports whether a seat's task is all that its job still has to start, and is left in peace.
func (k *keeper) movable(s *seat) bool {
	return s.Intent == "" && s.Job.Waiting() == 0 && len(s.Task.Attempts) == 1
}

// running describes what is left of an attempt where it is.
func (k *keeper) running(s *seat, work *forecast.Work) forecast.Run {
	run := k.run(s.entry, k.ground(s.Site()))
	run.Work, run.Unsaved = work, s.Work(k.Now)-s.Task.Saved
	return run
}

// detached returns a seat's task as it would wait with so much work saved.
func detached(s *seat, saved model.Duration, rest forecast.Remaining) *entry {
	e := &entry{Job: s.Job, forecast: s.entry.forecast, saved: saved, tier: standing, budget: s.entry.budget}
	e.expect(rest)
	return e
}

// tendAtRisk moves or backs up an attempt if that helps its chance, and reports whether it did.
func (k *keeper) tendAtRisk(d policy.Dispatcher, s *seat) bool {
	const worthMoving = 0.05
	if s.safeBy.Add(s.safeBy.Sub(k.Now)/8) < s.Job.Deadline && !s.Job.Backups {
		return false
	}
	k.clearDraft(toAct)
	moved := detached(s, max(1, s.Work(k.Now)), s.entry.forecast.Remaining(s.Attempt, k.Now))
	run, left := k.running(s, &moved.next), s.Job.Deadline.Sub(k.resumes(s.Attempt))
	here := run.Within(left)
	if k.off != Migration && s.Suspendable() && here < 1-worthMoving && run.Here.Pace < k.fastest {
		from := k.saveEnds(s)
		if o := k.rescue(moved, from, option{chance: here + worthMoving}); o.sheet != nil && o.sheet.Site != s.Site() && o.start <= from.Add(k.notice) {
			d.Suspend(s.Attempt)
			s.entry.claims, s.entry.weight = true, weight{}
			return true
		}
	}
	if k.off == Backups || !s.Job.Backups || here >= comfortable(s.Job) {
		return false
	}
	// Copies get only the room that nobody waits for.
	if slices.ContainsFunc(k.front(), func(e *entry) bool { return e.Ready(k.Now) && e.tier < forlorn }) {
		return false
	}
	// A copy has the same work to do, so it helps against faults and slow sites, not against long tasks.
	copied := detached(s, s.Task.Saved, s.entry.forecast.Task.After(s.Task.Saved))
	faults := moved.next.Within(left.Times(run.Here.Pace)) - here
	k.draft.sheets[s.Site().Index].free = model.Resources{}
	o := k.startNow(copied)
	return o.sheet != nil && max(o.chance-here, faults*o.chance) > worthRescuing &&
		d.Backup(s.Attempt, o.sheet.Site, k.length(copied, o.sheet.ground, copied.likely)) != nil
}

// hasten gives the fastest idle site to the attempt that would end last, of
// those that it would bring forward by a tenth or more. One moves at a time.
func (k *keeper) hasten(d policy.Dispatcher) {
	const worthIt = 0.9
	var to *ground
	for i := range k.grounds {
		if g := &k.grounds[i]; g.Up() && g.Free.CPUs > 0 && (to == nil || g.pace*g.steady > to.pace*to.steady) {
			to = g
		}
	}
	var last *seat
	for i := range k.grounds {
		from := &k.grounds[i]
		for _, s := range from.seats {
			if to == nil || s.Intent == model.ToSuspend {
				return
			}
			if from.pace > worthIt*to.pace || last != nil && s.until <= last.until || !k.mayYield(s) || !k.movable(s) || !to.Free.Covers(s.Job.Needs) || !s.entry.open(to.Site) {
				continue
			}
			stay := s.until.Sub(k.Now)
			move := s.Job.CheckpointCost + predict.WorkerWait(s.Job, to.Site) + predict.Overhead(s.Job, to.Site, 1) +
				k.withFaults(s.entry, to, stay.Times(s.Job.PaceAt(from.Site)/s.Job.PaceAt(to.Site)))
			if move < k.withFaults(s.entry, from, stay).Times(worthIt) {
				last = s
			}
		}
	}
	if last != nil {
		d.Suspend(last.Attempt)
	}
}

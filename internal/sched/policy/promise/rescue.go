package promise

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// leastRescueGain is the gain in chance for which other work is disturbed. A lower one saves
// a few more deadlines, and loses more time to saving and resuming.
const leastRescueGain = 0.02

// A rescuer finds room for a job that is short of time, by having work with more slack yield.
type rescuer struct {
	*env
	trend *trend
	pool  *pool
	queue *queue
	plan  *plan

	victims []victim // The last call of chooseVictims leaves its choice here.
}

// A victim is an attempt that would yield, and the chance that it would lose by that.
type victim struct {
	*running
	loss float64
}

// rescue returns the best place for a task that is soon free or that other work could free,
// if that is clearly better than the option it has. Otherwise it returns that option.
func (r *rescuer) rescue(j *jobState, earliest model.Time, current option) option {
	r.plan.rescues++
	best := r.search(j, earliest, current)
	if r.plan.purpose != toAct {
		return best
	}

	// Looking more often in what is left of a window finds a rescue sooner, and costs more.
	const (
		mostSearches  = 25
		leastSearches = 8
	)
	timeLeft := j.Deadline.Sub(r.Now)
	j.nextRescue = r.Now.Add(timeLeft/mostSearches + 1)
	if r.pool.yielders > 0 {
		r.plan.wake = min(r.plan.wake, r.Now.Add(timeLeft/leastSearches))
	}

	// While room is being freed for the job, it goes first, so that no other job takes that room.
	startsShortly := earliest == r.Now && best.start > r.Now && r.isImminent(best.start)
	j.claimsRoom = startsShortly && (j.claimsRoom || best.needsYield)
	j.summary = summary{}
	return best
}

func (r *rescuer) search(j *jobState, earliest model.Time, current option) option {
	const (
		// A start now is certain and a later one is not. A lower penalty passes up more starts for a better site.
		waitingPenalty = 0.2
		// Room that comes free by itself disturbs nobody, so it needs only half the gain.
		freeRoomBonus = leastRescueGain / 2
		// The room that a rescue takes is missed by later jobs, so it is charged this much chance for
		// each typical job's worth, up to a limit. A higher price gives up more large jobs to save small ones.
		roomPrice       = 0.03
		mostJobsCharged = 20
		// This steers a task that cannot yield away from the sites that could be cleared for a wide one.
		blockingPrice = 0.05
	)
	roomCost := roomPrice * min(mostJobsCharged, r.pool.inTypicalJobs(j, j.waitingWork()))
	best := current
	toBeat := current.chance + leastRescueGain
	consider := func(o option) {
		if current.found() && !r.isImminent(o.start) {
			o.chance -= waitingPenalty
		}
		if o.needsYield {
			o.chance -= roomCost
		}
		if !r.canYield(j.Job) {
			o.chance -= blockingPrice * r.pool.clearableShare(o.site.siteState, j)
		}
		if o.chance > toBeat {
			best = o
			toBeat = o.chance
		}
	}
	for i := range r.plan.sites {
		s := &r.plan.sites[i]
		if !j.mayStartAt(s.Site) || j.exceedsTimeLimit(s.Site) || toBeat >= 1 {
			continue
		}
		span := min(j.spanAt(s.Site), stopTime(j.Job, earliest).Sub(earliest))
		lastUseful := j.Deadline.Add(-j.lengthAt(s.Site, j.optimistic) / 2)
		freeAt := r.plan.firstStart(j, s, earliest, lastUseful, span)

		freedAt := model.Never
		if s.yielders > 0 {
			freedAt = s.freeIfYielded().Fit(max(earliest, r.afterYields()), min(freeAt-1, lastUseful), span, j.Needs)
		}
		if freedAt != model.Never {
			chance := r.pool.chanceAt(j, s.siteState, freedAt)
			if chance <= toBeat {
				continue // The later start at freeAt would be no better.
			}
			loss := r.chooseVictims(j, s, freedAt)
			consider(option{site: s, start: freedAt, chance: chance - loss, needsYield: true})
		}
		if freeAt != model.Never && freeAt > r.Now {
			chance := r.pool.chanceAt(j, s.siteState, r.withOverrun(earliest, freeAt))
			consider(option{site: s, start: freeAt, chance: chance + freeRoomBonus})
		}
	}
	return best
}

// afterYields returns when room would be free if its holders were asked to yield now.
func (r *rescuer) afterYields() model.Time { return r.Now.Add(r.pool.yieldNotice + 1) }

// isImminent reports whether a time is no further off than yielding takes.
func (r *rescuer) isImminent(t model.Time) bool { return t <= r.afterYields() }

// withOverrun delays a start by half its wait, since the work that it waits for may overrun.
func (r *rescuer) withOverrun(earliest, start model.Time) model.Time {
	if r.isImminent(start) {
		return start
	}
	return start.Add(start.Sub(earliest) / 2)
}

// expectedFrom returns the time from which a rescue of a waiting job is expected.
func (r *rescuer) expectedFrom(j *jobState, earliest model.Time) model.Time {
	if r.plan.purpose == toAct {
		return max(earliest, r.Now+1)
	}
	return max(earliest, r.Now+1, r.queue.urgentFrom(j))
}

// makeRoom enters the yields that an option needs into the plan, if it is time for them.
func (r *rescuer) makeRoom(j *jobState, o option) {
	if !r.isImminent(o.start) || !j.Ready(r.Now) {
		return
	}
	r.chooseVictims(j, o.site, o.start)
	for _, v := range r.victims {
		r.plan.addYield(v.running)
	}
}

// chooseVictims picks the attempts that must yield for a task to start at a site at the given
// time. It returns the chance that they lose in all, which is above 1 if they are not enough.
func (r *rescuer) chooseVictims(j *jobState, s *sitePlan, start model.Time) (loss float64) {
	const notEnough = 2
	r.listCandidates(j, s, start)

	free := s.free().FreeAt(start)
	chosen := 0
	for chosen < len(r.victims) && !free.Covers(j.Needs) {
		free = free.Plus(r.victims[chosen].freedByYielding())
		chosen++
	}
	r.victims = r.victims[:chosen]
	if !free.Covers(j.Needs) {
		return notEnough
	}

	// A later, larger victim may have made an earlier one needless.
	for i := chosen - 1; i >= 0; i-- {
		if without := free.Minus(r.victims[i].freedByYielding()); without.Covers(j.Needs) {
			free = without
			r.victims = slices.Delete(r.victims, i, i+1)
		} else {
			loss += r.victims[i].loss
		}
	}
	return loss
}

// listCandidates fills victims with the attempts at a site that could yield to a task.
// Those that lose least for the useful room that they free come first.
func (r *rescuer) listCandidates(j *jobState, s *sitePlan, start model.Time) {
	away := j.spanAt(s.Site)
	if len(r.plan.sites) > 1 {
		away = min(away, r.trend.typicalLength()/2) // A victim may resume at another site.
	}
	r.victims = r.victims[:0]
	for _, other := range s.running {
		if other.likelyEnd <= start || other.state == j || !r.plan.mayAddYield(other) {
			continue
		}
		if loss := r.pool.lossByYielding(other, away); loss < brokenPromise {
			r.victims = append(r.victims, victim{other, loss})
		}
	}
	// Only what the task lacks is of use, so a victim that frees none of it comes last.
	lacking := j.Needs.Minus(s.free().FreeAt(start))
	needed := j.Needs.Load().Among(lacking.Max(model.Resources{}))
	lossPerSize := func(v victim) float64 { return v.loss / v.freedByYielding().Min(j.Needs).Load().ShareOf(needed) }
	slices.SortFunc(r.victims, func(a, b victim) int {
		return cmp.Or(cmp.Compare(lossPerSize(a), lossPerSize(b)), cmp.Compare(a.ID, b.ID))
	})
}

// makeRoomForSweep has all work yield that can wait until a sweep is due, and reports whether there was any.
func (r *rescuer) makeRoomForSweep(j *jobState) bool {
	before := len(r.plan.yielding)
	for other := range r.pool.allRunning {
		if other.Job.Deadline <= j.Deadline || !j.mayStartAt(other.Site()) || !r.plan.mayAddYield(other) {
			continue
		}
		if r.pool.lossByYielding(other, j.Deadline.Sub(r.Now)) < leastRescueGain {
			r.plan.addYield(other)
		}
	}
	return len(r.plan.yielding) > before
}

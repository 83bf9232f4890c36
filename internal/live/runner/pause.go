package runner

import (
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// The daemon says which attempts are paused, and their CPUs are then free for other orders. The
// runner decides when their processes are really stopped. Unless a pause is by hand, that is only
// while other tasks work on those CPUs, so no pause needs the daemon in order to end.

const (
	// Paused attempts run for a brief turn after each gap, so that they release their locks and keep
	// their connections. Longer turns or shorter gaps would take more from the urgent tasks.
	turnLength = 100 * time.Millisecond
	turnGap    = 2 * time.Second

	// These bound the time between two checks for idle CPUs, each of which lists all processes.
	shortestIdleCheckGap = 200 * time.Millisecond
	longestIdleCheckGap  = 2 * time.Second
	// An attempt sleeps if it uses less than this share of one CPU, and none of its processes wants one.
	asleepCPUShare = 10 // one part in so many
)

// pauses is what the runner knows of all pauses together. They share
// their turns and checks, so that one listing of processes serves all.
type pauses struct {
	early       map[model.AttemptID]spool.PauseState // of orders that have not started
	turnEnds    time.Time
	idleCheckAt time.Time
	wakeAt      time.Time // It is zero while no attempt is paused.
	guard       pauseGuard
}

// pause is what the runner knows of one attempt's pauses.
type pause struct {
	state     spool.PauseState
	happened  bool      // The attempt has been paused at some time.
	displaced stopwatch // It runs while the attempt is stopped or has only its brief turn.
	stopped   stopwatch
	pids      []int // These are the processes that the runner has stopped, parents first.
}

// stopwatch adds up stretches of time.
type stopwatch struct {
	total time.Duration
	since time.Time // It is zero between two stretches.
}

func (s *stopwatch) runs() bool { return !s.since.IsZero() }

func (s *stopwatch) read(now time.Time) time.Duration {
	if !s.runs() {
		return s.total
	}
	return s.total + now.Sub(s.since)
}

func (s *stopwatch) set(runs bool, now time.Time) {
	s.total = s.read(now)
	s.since = time.Time{}
	if runs {
		s.since = now
	}
}

// sleepMeter tells whether an attempt leaves its CPUs idle, as when it waits for a lock.
type sleepMeter struct {
	asleep    bool
	cpu       time.Duration
	checkedAt time.Time
}

// age returns how long an attempt has been free to run. Its brief turns
// do not count, since it shares its CPUs with other tasks during those.
func (a *attempt) age(now time.Time) time.Duration {
	return now.Sub(a.began) - a.pause.displaced.read(now)
}

// holds returns what an attempt keeps from other orders.
func (a *attempt) holds() model.Resources {
	held := a.needs
	if a.pause.state != spool.NotPaused {
		held.CPUs = 0
	}
	return held
}

// mustRun reports whether an attempt is to end or to save, which no pause holds up.
func (a *attempt) mustRun() bool {
	ending := !a.killAt.IsZero() || a.outcome != "" && a.outcome != model.Done
	return ending || a.saver != nil && !a.saver.asked.IsZero()
}

// pausedFor returns how long an attempt's processes have been stopped, or nil if it was never paused.
func (a *attempt) pausedFor() *model.Duration {
	if !a.pause.happened {
		return nil
	}
	return new(model.Duration(a.pause.stopped.read(time.Now()).Milliseconds()))
}

// changePause takes in the daemon's word on an attempt. It ignores one that has ended.
func (r *runner) changePause(change spool.PauseChange) {
	id := change.Attempt
	_, queued := r.findQueued(id)
	_, awaitsInputs := r.awaitingInputs[id]
	i := slices.IndexFunc(r.running, func(a *attempt) bool { return a.id == id })
	switch {
	case i >= 0:
		r.setPauseState(r.running[i], change.State)
	case r.pending != nil && r.pending.attempt.id == id:
		r.setPauseState(r.pending.attempt, change.State)
	case queued || awaitsInputs:
		r.pauses.early[id] = change.State
	}
}

// takeEarlyPause pauses an attempt that has just been claimed, if its order was paused.
func (r *runner) takeEarlyPause(a *attempt) {
	r.setPauseState(a, r.pauses.early[a.id])
	delete(r.pauses.early, a.id)
}

// setPauseState frees an attempt's CPUs or takes them back. If other attempts
// have them then, no order starts until enough of those have ended.
func (r *runner) setPauseState(a *attempt, state spool.PauseState) {
	r.free = r.free.Plus(a.holds())
	a.pause.state = state
	r.free = r.free.Minus(a.holds())
	if state == spool.NotPaused {
		r.letRun(a)
	} else {
		a.pause.happened = true
	}
}

// letRun continues an attempt if it is stopped, and has its time count again.
func (r *runner) letRun(a *attempt) {
	if !a.pause.displaced.runs() {
		return
	}
	r.continueProcesses(a)
	now := time.Now()
	a.pause.displaced.set(false, now)
	a.leftovers.worked = now // They were not idle of their own accord.
	if a.exited.IsZero() {
		a.pollAt = now // Its timeout may be near.
	}
}

// applyPauses stops the paused attempts that are not to run now, and continues the others.
func (r *runner) applyPauses() {
	p := &r.pauses
	defer r.updatePauseGuard()
	if !slices.ContainsFunc(r.running, func(a *attempt) bool { return a.pause.state != spool.NotPaused }) {
		p.wakeAt = time.Time{}
		return
	}
	displaced := r.shareIdleCPUs()
	now := time.Now()
	turnBegins := now.Sub(p.turnEnds) >= turnGap
	if turnBegins {
		p.turnEnds = now.Add(turnLength)
	}
	inTurn := now.Before(p.turnEnds)

	var toStop []*attempt
	for _, a := range displaced {
		a.pause.displaced.set(true, now)
		switch {
		case inTurn && a.pause.state == spool.PausedForOthers:
			r.continueProcesses(a)
		case turnBegins || !a.pause.stopped.runs():
			// A pause by hand is renewed at each turn, since something else may have continued its processes.
			toStop = append(toStop, a)
		}
	}
	r.stopProcesses(toStop)

	p.wakeAt = p.turnEnds
	if !inTurn {
		p.wakeAt = p.turnEnds.Add(turnGap)
	}
	if p.idleCheckAt.Before(p.wakeAt) {
		p.wakeAt = p.idleCheckAt
	}
}

// shareIdleCPUs lets those paused attempts run for which enough CPUs are idle, oldest first, and returns the others.
func (r *runner) shareIdleCPUs() (displaced []*attempt) {
	checkIsDue := !time.Now().Before(r.pauses.idleCheckAt)
	if checkIsDue {
		r.checkSleep()
	}
	idle := r.Size.CPUs
	var paused []*attempt
	for _, a := range r.running {
		if a.pause.state != spool.NotPaused && !a.mustRun() {
			paused = append(paused, a)
			continue
		}
		r.letRun(a)
		idle -= a.workingCPUs()
	}
	for _, a := range paused {
		// A stopped attempt goes on only at a check, and so not in each gap between two short tasks.
		mustWait := a.pause.displaced.runs() && !checkIsDue
		if a.pause.state == spool.PausedByHand || a.needs.CPUs > idle || mustWait {
			displaced = append(displaced, a)
			continue
		}
		r.letRun(a)
		idle -= a.workingCPUs()
	}
	return displaced
}

// workingCPUs returns how many CPUs an attempt is taken to use while it may run.
func (a *attempt) workingCPUs() int {
	if a.sleep.asleep {
		return 0
	}
	return a.needs.CPUs
}

// checkSleep finds out which attempts sleep, if a paused one lacks CPUs unless some do.
func (r *runner) checkSleep() {
	began := time.Now()
	wanted := 0
	for _, a := range r.running {
		if a.pause.state == spool.PausedForOthers {
			wanted += a.needs.CPUs
		}
	}
	if proc.CanSample && wanted > 0 && wanted > r.free.CPUs {
		processes := r.processesByAttempt()
		for _, a := range r.running {
			a.measureSleep(processes[a], began)
		}
	}
	gap := min(max(samplePausePerCost*time.Since(began), shortestIdleCheckGap), longestIdleCheckGap)
	r.pauses.idleCheckAt = time.Now().Add(gap)
}

// measureSleep takes in a listing of an attempt's processes. An attempt that is
// new to the meter, or that has not been free to run, is taken to have work to do.
func (a *attempt) measureSleep(processes []proc.Process, now time.Time) {
	cpu := a.use.reapedCPU
	for _, p := range processes {
		cpu += p.CPU
	}
	last := a.sleep
	usedLittle := !last.checkedAt.IsZero() && (cpu-last.cpu).Abs() < now.Sub(last.checkedAt)/asleepCPUShare
	wantsCPU := slices.ContainsFunc(processes, func(p proc.Process) bool { return p.Busy })
	a.sleep = sleepMeter{asleep: usedLittle && !wantsCPU && !a.pause.displaced.runs(), cpu: cpu, checkedAt: now}
}

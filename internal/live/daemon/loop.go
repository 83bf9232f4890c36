package daemon

import (
	"cmp"
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// longestNap bounds how late a timer fires after the machine has slept:
	// Go's timers count only the time that it is awake.
	longestNap = 5 * model.Second
	// oversleep is how much later than planned the loop must wake to count as having been away.
	oversleep = 2 * model.Second
	// longestSlip is how far the clock may go back before the core is renewed.
	longestSlip = model.Second
	// mostRequests share a commit, so that a flood of them cannot starve the workers.
	mostRequests = 256
)

// request is a loop.Request with the channel on which its caller waits.
type request struct {
	loop.Request
	done chan error
}

// pending is all that has been decided since the last commit.
type pending struct {
	store.Batch
	effects     []core.Effect
	afterCommit []func()
}

// Run schedules until ctx ends, and then returns nil. Running tasks go on.
// An error means that the store failed or is lost: nothing that it missed was
// acted on or acknowledged, and the next daemon goes on from the last commit.
// On a full disk it first waits for room, and then returns ErrRoomAgain.
func (d *Daemon) Run(ctx context.Context) error {
	defer func() { d.stop(cmp.Or(context.Cause(d.atHome), loop.ErrStopped)) }()
	err := d.schedule(ctx)
	if d.stalled {
		return d.stall(ctx)
	}
	return err
}

func (d *Daemon) schedule(ctx context.Context) error {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for {
		var requests []*request
		select {
		case <-ctx.Done():
			return nil
		case <-d.atHome.Done():
		case <-alarm.C:
		case <-d.link.Ready():
		case <-d.notices.Ready():
		case r := <-d.requests:
			requests = append(requests, r)
		}
		if err := d.turn(d.link.Take(), d.gather(requests)); err != nil {
			return err
		}
		if d.wake == model.Never {
			alarm.Stop()
		} else {
			alarm.Reset(time.Duration(min(d.wake.Sub(d.readClock()), longestNap)) * time.Millisecond)
		}
	}
}

func (d *Daemon) readClock() model.Time { return model.Time(d.clock().UnixMilli()) }

// followClock never lets a core's time run backwards: its timers would ring
// late, and those that have rung would not ring again. A slip of the clock is sat out.
func (d *Daemon) followClock() {
	now := d.readClock()
	if d.now.Sub(now) <= longestSlip {
		d.now = max(d.now, now)
		return
	}
	d.now = now
	d.failure = d.renewCore()
}

// gather adds the requests that are already waiting.
func (d *Daemon) gather(requests []*request) []*request {
	for len(requests) < mostRequests {
		select {
		case r := <-d.requests:
			requests = append(requests, r)
		default:
			return requests
		}
	}
	return requests
}

// turn is one round of the loop: decide, commit, act, answer. Whatever arrived
// during the last commit shares this one.
func (d *Daemon) turn(seen []core.Input, requests []*request) error {
	if err := d.CheckHome(); err != nil {
		return failAll(requests, err)
	}
	lastTurn := d.now
	d.followClock()
	if d.wake != model.Never && d.now.Sub(min(d.wake, lastTurn.Add(longestNap))) >= oversleep {
		seen = append([]core.Input{core.Resumed{}}, seen...)
	}
	if len(requests) > 0 || d.notices.Due() <= d.now {
		d.followConfig()
	}
	d.step(seen...)
	if d.failure == nil && d.Series.Due() <= d.now {
		d.followConfig() // Nobody may have asked the daemon anything for weeks.
		d.Series.BookDue(context.Background())
	}
	d.Queries.SampleChances()
	d.notices.Collect()
	d.AfterCommit(func() { d.link.Durable(seen) })

	// The first commit holds what the sites have reported, so no request can have it alone.
	served := countShared(requests)
	for {
		if err := d.serve(requests[:served]); err != nil {
			if d.lacksRoom(err) {
				d.stalled, d.unanswered = true, requests
				return err
			}
			return failAll(requests, err)
		}
		requests = requests[served:]
		if len(requests) == 0 {
			break
		}
		served = max(1, countShared(requests))
	}
	d.notices.Send()
	d.wake = min(d.wake, d.notices.Due(), d.Series.Due())
	return nil
}

// countShared returns how many of the first requests can share a commit.
func countShared(requests []*request) int {
	for i, r := range requests {
		if r.Mode != loop.Shared {
			return i
		}
	}
	return len(requests)
}

// serve decides on some requests, commits once, and answers them.
// If the commit fails, it answers none.
func (d *Daemon) serve(requests []*request) error {
	if len(requests) == 1 && requests[0].Mode == loop.Cleanup {
		requests[0].done <- d.cleanUp(requests[0])
		return nil
	}
	refusals := make([]error, len(requests))
	for i, r := range requests {
		if r.Decide != nil && d.failure == nil {
			refusals[i] = r.Decide()
		}
	}
	if err := d.commit(); err != nil {
		return err
	}
	for i, r := range requests {
		if refusals[i] != nil {
			r.done <- refusals[i]
		} else {
			r.done <- r.answer()
		}
	}
	return nil
}

// cleanUp serves a request that only removes history. The core has no part in
// that, so the daemon can go on if the commit fails.
func (d *Daemon) cleanUp(r *request) error {
	if err := r.Decide(); err != nil {
		return err
	}
	if err := d.flush(); err != nil {
		return err
	}
	return r.answer()
}

func (r *request) answer() error {
	if r.Answer == nil {
		return nil
	}
	return r.Answer()
}

// failAll answers requests with an error, and returns it.
func failAll(requests []*request, err error) error {
	for _, r := range requests {
		r.done <- err
	}
	return err
}

// step steps the core, and holds back what it decides until the next commit.
// The events are valid until the next step.
func (d *Daemon) step(inputs ...core.Input) []model.Event {
	out := d.core.Step(d.now, inputs...)
	d.pending.Events = append(d.pending.Events, out.Events...)
	d.pending.effects = append(d.pending.effects, out.Effects...)
	d.notices.Warn(out.Warnings)
	d.wake = out.Wake
	return out.Events
}

// commit completes the batch with what follows from its events, and flushes it.
// After a failure the core is ahead of the store, so no later commit is tried.
func (d *Daemon) commit() error {
	if d.failure != nil {
		return d.failure
	}
	d.notices.BeforeCommit()
	d.submitter.NoteDoneTasks()
	d.Series.BeforeCommit()
	events := d.pending.Events
	d.AfterCommit(func() {
		d.eraseCheckpoints(events)
		d.releaseEnded(events)
		d.Queries.Publish(events)
	})
	d.pending.MemoryRows, d.failure = d.memory.Changes()
	if d.failure == nil {
		d.failure = d.flush()
	}
	return d.failure
}

// flush is the one place that writes to the store. It makes what is pending
// durable, and only then acts on it.
func (d *Daemon) flush() error {
	decided := d.pending
	d.pending = pending{}
	if !decided.Empty() {
		if err := d.store.Commit(decided.Batch); err != nil {
			return err
		}
	}
	for _, effect := range decided.effects {
		d.perform(effect)
	}
	for _, action := range decided.afterCommit {
		action()
	}
	return nil
}

package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// longestNap bounds how late a timer fires after the machine has slept:
	// Go's timers count only the time that it is awake.
	longestNap = 5 * model.Second
	// longestSlip is how far the clock may go back before the core is renewed.
	longestSlip = model.Second
	// mostRequests share a commit, so that a flood of them cannot starve the workers.
	mostRequests = 256
)

// request is a client's business with the loop.
type request struct {
	decide func() error // may step the core; nil if the request only reads
	answer func() error // runs once all that was decided is durable
	done   chan error
}

// pending is what the core has decided since the last commit.
type pending struct {
	store.Batch
	effects []core.Effect
}

// Run schedules until ctx ends, and then returns nil. Running tasks go on.
// An error means that the store failed or is lost: nothing that it missed was
// acted on or acknowledged, and the next daemon goes on from the last commit.
// On a full disk it first waits for room, and then returns ErrRoomAgain.
func (d *Daemon) Run(ctx context.Context) error {
	defer close(d.stopped)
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
		case <-d.post.bell:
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
	if pardons := d.afterAbsence(lastTurn); pardons != nil {
		seen = append(pardons, seen...)
	}
	if len(requests) > 0 || d.post.next <= d.now {
		d.followConfig()
	}
	d.step(seen...)
	d.bookSeries()
	d.lookOut()
	d.readChances()
	d.collectPost()
	refusals := make([]error, len(requests))
	for i, r := range requests {
		if r.decide != nil && d.failure == nil {
			refusals[i] = r.decide()
		}
	}

	if err := d.commit(); err != nil {
		if d.lacksRoom(err) {
			d.stalled, d.unanswered = true, requests
			return err
		}
		return failAll(requests, err)
	}

	d.link.Durable(seen)
	d.sendPost()
	d.wake = min(d.wake, d.lookout.next, d.post.next, d.calendar.next(d.now))
	for i, r := range requests {
		if refusals[i] != nil {
			r.done <- refusals[i]
		} else {
			r.done <- r.answer()
		}
	}
	return nil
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
	out := d.core.Step(d.now, slices.Concat(inputs, d.barring(inputs))...)
	d.pending.Events = append(d.pending.Events, out.Events...)
	d.pending.effects = append(d.pending.effects, out.Effects...)
	d.wake = out.Wake
	return out.Events
}

// commit makes what is pending durable, and only then acts on it.
func (d *Daemon) commit() error {
	if d.failure == nil {
		d.noteNews()
		d.noteDoneTasks()
		d.noteEndedRuns()
		d.pending.MemoryRows, d.failure = d.memory.Changes()
	}
	if d.failure == nil && !d.pending.Empty() {
		d.failure = d.store.Commit(d.pending.Batch)
	}
	if d.failure != nil {
		return d.failure
	}
	for _, effect := range d.pending.effects {
		d.perform(effect)
	}
	d.eraseCheckpoints(d.pending.Events)
	d.announce(d.pending.Events)
	d.eraseNoticeEnvs(d.pending.Notices.Tried)
	d.pending = pending{}
	return nil
}

// ask has the loop run decide, commit, and run answer. Once the loop has taken
// the request it always replies, so neither outlives the call.
func ask[T any](ctx context.Context, d *Daemon, decide func() error, answer func() (T, error)) (T, error) {
	var result T
	r := &request{decide: decide, done: make(chan error, 1), answer: func() (err error) {
		result, err = answer()
		return err
	}}
	select {
	case d.requests <- r:
		err := <-r.done
		return result, err
	case <-d.stopped:
		return result, d.whyStopped()
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

// read has the loop answer a request that changes nothing.
func read[T any](ctx context.Context, d *Daemon, answer func() (T, error)) (T, error) {
	return ask(ctx, d, nil, answer)
}

// act has the loop decide on a request that needs no answer but that it is durable.
func (d *Daemon) act(ctx context.Context, decide func() error) error {
	_, err := ask(ctx, d, decide, func() (struct{}, error) { return struct{}{}, nil })
	return err
}

// onLoop runs work where it may write to the store, and with nothing pending.
func (d *Daemon) onLoop(ctx context.Context, work func() error) error {
	_, err := read(ctx, d, func() (struct{}, error) { return struct{}{}, work() })
	return err
}

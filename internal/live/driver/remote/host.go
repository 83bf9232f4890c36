package remote

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/driver"
)

// Dialer opens streams to one far end.
type Dialer interface {
	// Dial returns a stream whose greeting has been read. The stream outlasts
	// the call, and may end with ctx. An error is worded for the user.
	Dial(ctx context.Context) (io.ReadWriteCloser, error)
	// LastLogin returns when a person last logged in for this far end, or the zero time.
	LastLogin() time.Time
}

// RefusedError is a failure to dial that takes a person to mend. Trying again
// and again could lock the account, or ring its owner's phone each time.
type RefusedError struct{ Reason string }

func (e RefusedError) Error() string { return e.Reason }

// Is matches [driver.ErrNeedsPerson].
func (RefusedError) Is(target error) bool { return target == driver.ErrNeedsPerson }

const (
	// The delay between dials doubles from the first to the longest: a short fault
	// costs little time, and a host that is down is not called more than twice a minute.
	firstRedialDelay = 250 * time.Millisecond
	maxRedialDelay   = 30 * time.Second
	// refusedRedialDelay follows a refused login. More tries could lock the account.
	refusedRedialDelay = 30 * time.Minute
	// stableAfter is how long a stream must last before the delay starts over, so
	// that a far end that dies at once is not dialed in a tight loop.
	stableAfter = 2 * time.Second
)

func newRedialBackoff() backoff.Backoff {
	return backoff.Backoff{First: firstRedialDelay, Max: maxRedialDelay}
}

// Host is the near end. It dials when a call needs it, and keeps one stream.
type Host struct {
	dialer Dialer
	ctx    context.Context

	mu     sync.Mutex
	last   *dial
	redial backoff.Backoff
}

// dial is one try at a stream. Its fields are set before done is closed.
type dial struct {
	done      chan struct{}
	lastLogin time.Time
	finished  time.Time
	session   *session
	err       error
}

// NewHost returns a host whose streams end with ctx.
func NewHost(ctx context.Context, dialer Dialer) *Host {
	return &Host{dialer: dialer, ctx: ctx, redial: newRedialBackoff()}
}

// connect returns the open session. Between dials it repeats the last failure.
func (h *Host) connect(ctx context.Context) (*session, error) {
	d := h.current()
	select {
	case <-d.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if d.err != nil {
		return nil, d.err
	}
	return d.session, context.Cause(d.session.ctx)
}

func (h *Host) current() *dial {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.last != nil && !h.shouldRedial(h.last) {
		return h.last
	}
	h.redial.Next()
	d := &dial{done: make(chan struct{}), lastLogin: h.dialer.LastLogin()}
	h.last = d
	go func() {
		defer close(d.done)
		var stream io.ReadWriteCloser
		stream, d.err = h.dialer.Dial(h.ctx)
		if d.err == nil {
			d.session, d.err = newSession(h.ctx, stream)
		}
		d.finished = time.Now()
	}()
	return d
}

// shouldRedial reports whether it is time for the dial after d. The caller holds mu.
func (h *Host) shouldRedial(d *dial) bool {
	select {
	case <-d.done:
	default:
		return false
	}
	age := time.Since(d.finished)
	_, refused := errors.AsType[RefusedError](d.err)
	switch {
	case d.err == nil && d.session.ctx.Err() == nil:
		if age >= stableAfter {
			h.redial.Reset()
		}
		return false
	case h.dialer.LastLogin().After(d.lastLogin):
		h.redial.Reset()
		return true
	case refused:
		return age >= refusedRedialDelay
	default:
		return age >= h.redial.Delay()
	}
}

// await returns when the host is in reach, or ctx has ended.
func (h *Host) await(ctx context.Context) {
	for {
		if _, err := h.connect(ctx); err == nil || !backoff.Sleep(ctx, firstRedialDelay) {
			return
		}
	}
}

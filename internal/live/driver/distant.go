package driver

import (
	"context"
	"errors"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Distant is a Driver whose site may be out of reach, so that nobody should
// wait for it to say what it has.
type Distant interface {
	Driver
	// Watch keeps in touch with the site until ctx ends. It tells how the first
	// try went and every change after that, and may repeat itself.
	Watch(ctx context.Context, tell func(Contact))
}

// ErrNeedsPerson matches a Trouble that lasts until somebody acts, as by logging in.
var ErrNeedsPerson = errors.New("the site needs a person")

// ErrOffline matches the error of a driver that cannot reach its site because
// this machine has no network. The site itself is not to blame.
var ErrOffline = errors.New("this machine has no network")

// Contact is how a try to reach a site went.
type Contact struct {
	Has     model.Supply // its capacity, if there was no trouble
	Trouble error        // worded for the user, with what would help
}

// Doubt tells a Watch that some call has failed, so that the site is worth another look.
type Doubt chan struct{}

// NewDoubt returns one that has not been raised.
func NewDoubt() Doubt { return make(Doubt, 1) }

// Raise never waits. However often it is called, one look is due.
func (d Doubt) Raise() {
	select {
	case d <- struct{}{}:
	default:
	}
}

// resurvey is how often Survey looks for changes to a site that is in order.
const resurvey = time.Hour

// Survey is a Watch that asks for the site's capacity: when in doubt, and after
// an error with pauses that double up to the longest.
func (d Doubt) Survey(ctx context.Context, site Driver, longestPause time.Duration, tell func(Contact)) {
	for delay := time.Second; ; {
		has, err := site.Capacity(ctx)
		if ctx.Err() != nil {
			return
		}
		tell(Contact{Has: has, Trouble: err})
		wait, doubt := resurvey, d
		if err != nil {
			wait, delay, doubt = delay, min(2*delay, longestPause), nil
		} else {
			delay = time.Second
		}
		select {
		case <-doubt:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// Pause reports whether d passed before ctx ended.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

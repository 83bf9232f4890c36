package link

import (
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
)

// signal wakes one goroutine. Raising it again before that has woken adds nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait reports whether the signal came before ctx ended.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// The pauses between tries double from the first to the last.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// retry tries until it succeeds, and reports whether that was before ctx ended.
func (w *worker) retry(ctx context.Context, what string, try func() error) bool {
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		err := try()
		if err == nil {
			return true
		}
		if ctx.Err() == nil {
			w.log.Warn("cannot "+what, "error", err)
		}
		if !driver.Pause(ctx, delay) {
			return false
		}
	}
}

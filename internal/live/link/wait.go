package link

import (
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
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

// retry calls try until it succeeds, and reports whether that was before ctx ended.
func (w *worker) retry(ctx context.Context, what string, try func() error) bool {
	pause := backoff.Backoff{First: 100 * time.Millisecond, Max: 30 * time.Second}
	for {
		err := try()
		if err == nil {
			return true
		}
		if ctx.Err() == nil {
			w.log.Warn("cannot "+what, "error", err)
		}
		if !pause.Wait(ctx) {
			return false
		}
	}
}

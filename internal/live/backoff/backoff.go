// Package backoff spaces out the retries of something that keeps failing.
package backoff

import (
	"context"
	"time"
)

// Backoff is a delay that doubles with each failure, from First up to Max. It
// is not safe for concurrent use.
type Backoff struct {
	First, Max time.Duration
	delay      time.Duration
}

// Next records a failure, and returns how long to wait before the next try.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, b.First), b.Max)
	return b.delay
}

// Delay returns what Next last returned, or 0 if nothing has failed since Reset.
func (b *Backoff) Delay() time.Duration { return b.delay }

// Reset records a success, so that the next failure is retried after First.
func (b *Backoff) Reset() { b.delay = 0 }

// Wait records a failure and sleeps until the next try. It returns false if ctx ends first.
func (b *Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.Next()) }

// Sleep waits for d. It returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

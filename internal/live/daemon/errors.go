package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/refusal"
)

// These names are going away. New code uses packages refusal and loop.
var (
	ErrBadInput = refusal.ErrBadInput
	ErrNotFound = refusal.ErrNotFound
	ErrConflict = refusal.ErrConflict
	ErrStopped  = loop.ErrStopped
)

func refuse(kind error, format string, args ...any) error {
	return map[error]func(string, ...any) error{
		ErrBadInput: refusal.BadInput, ErrNotFound: refusal.NotFound, ErrConflict: refusal.Conflict,
	}[kind](format, args...)
}

func badInput(cause error) error { return refusal.BadInput("%w", cause) }

func ask[T any](ctx context.Context, d *Daemon, decide func() error, answer func() (T, error)) (T, error) {
	return loop.Change(ctx, d, loop.Shared, decide, answer)
}

func read[T any](ctx context.Context, d *Daemon, answer func() (T, error)) (T, error) {
	return loop.Read(ctx, d, answer)
}

func (d *Daemon) act(ctx context.Context, decide func() error) error {
	return d.Do(ctx, loop.Request{Decide: decide})
}

func (d *Daemon) onLoop(ctx context.Context, work func() error) error {
	return d.Do(ctx, loop.Request{Answer: work})
}

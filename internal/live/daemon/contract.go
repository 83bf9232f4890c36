package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

var _ loop.Loop = (*Daemon)(nil)

// Do implements loop.Loop.
func (d *Daemon) Do(ctx context.Context, work loop.Request) error {
	r := &request{Request: work, done: make(chan error, 1)}
	select {
	case d.requests <- r:
		return <-r.done
	case <-d.running.Done():
		return d.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Now implements loop.Loop.
func (d *Daemon) Now() model.Time { return d.now }

// Core implements loop.Loop.
func (d *Daemon) Core() *core.Core { return d.core }

// Step implements loop.Loop.
func (d *Daemon) Step(inputs ...core.Input) []model.Event { return d.step(inputs...) }

// Batch implements loop.Loop.
func (d *Daemon) Batch() *store.Batch { return &d.pending.Batch }

// AfterCommit implements loop.Loop.
func (d *Daemon) AfterCommit(action func()) {
	d.pending.afterCommit = append(d.pending.afterCommit, action)
}

// Err returns nil until Run has returned, and then the answer to all further requests.
// That is loop.ErrStopped, after which a client asks again, or home.ErrLost, after which it does not.
func (d *Daemon) Err() error { return context.Cause(d.running) }

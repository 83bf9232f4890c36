// Package loop is the contract between the daemon's loop and the services that
// work with it, such as series, sites and gc. The daemon implements it.
//
// One goroutine, the loop, owns the core and is the only writer of the store. A
// service never commits. It sends the loop a Request, whose functions then run
// on that goroutine, and may step the core and add to the coming commit.
// Any goroutine may read the store, which shows the last commit.
package loop

import (
	"context"
	"errors"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Loop is the daemon's loop as a service sees it. Do may be called from any
// goroutine but the loop's own. The other methods may be called only on the loop:
// within a Request, or within a method of the service that the daemon calls.
type Loop interface {
	// Do has the loop serve a request, and waits for that. Once the loop has
	// taken the request it always replies, so no function of it outlives the call.
	Do(context.Context, Request) error

	// Now returns the time of this turn of the loop.
	Now() model.Time
	// Core returns the core, to be read. A change of policy replaces it, so it must not be kept.
	Core() *core.Core
	// Step steps the core. Its events join the coming commit, and its effects
	// follow that. The returned events are valid until the next step.
	Step(...core.Input) []model.Event
	// Batch returns what the coming commit will store, to be read and added to.
	Batch() *store.Batch
	// AfterCommit queues an action for when the coming commit is durable. If the commit fails, it is dropped.
	AfterCommit(action func())
}

// ErrStopped says that the daemon stopped before it answered. As with any
// cut connection, the request may have taken effect.
var ErrStopped = errors.New("the daemon has stopped")

// Request is work for the loop. Either function may be nil.
type Request struct {
	Mode Mode
	// Decide runs before the commit. If it returns an error, it must have changed nothing.
	Decide func() error
	// Answer runs after the commit, unless Decide has failed. It may read the core
	// and the store, which then agree, but it adds nothing to a commit.
	Answer func() error
}

// Mode says how a request's commit relates to those of others.
type Mode int

const (
	// Shared lets all requests that arrive together share one commit. When Decide
	// runs, the store may therefore lag behind the core.
	Shared Mode = iota
	// Alone gives a request a commit of its own. When Decide runs, all earlier
	// changes are in the store, and no later request is decided before this one is committed.
	Alone
	// Cleanup is Alone for a request that only sets the batch's Removal. It is served
	// even while the disk is full, and if its commit fails, only the request fails.
	Cleanup
)

// Read has the loop answer a request that changes nothing.
func Read[T any](ctx context.Context, l Loop, answer func() (T, error)) (T, error) {
	return Change(ctx, l, Shared, nil, answer)
}

// Change has the loop run decide, commit, and run answer.
func Change[T any](ctx context.Context, l Loop, mode Mode, decide func() error, answer func() (T, error)) (T, error) {
	var result T
	err := l.Do(ctx, Request{Mode: mode, Decide: decide, Answer: func() (err error) {
		result, err = answer()
		return err
	}})
	return result, err
}

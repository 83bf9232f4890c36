package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/loop"
)

// request is a loop.Request with the channel on which its caller waits.
type request struct {
	loop.Request
	done chan error
}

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

// serveInOrder serves the requests of a turn with as few commits as their modes
// allow. If a commit fails, it returns the requests that it has not answered.
func (d *Daemon) serveInOrder(requests []*request) (unanswered []*request, _ error) {
	// The first commit also holds the sites' reports, so it is made even if no request can share it.
	count := countShared(requests)
	for {
		if err := d.serve(requests[:count]); err != nil {
			return requests, err
		}
		requests = requests[count:]
		if len(requests) == 0 {
			return nil, nil
		}
		count = max(1, countShared(requests))
	}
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
		requests[0].done <- d.serveCleanup(requests[0])
		return nil
	}
	refusals := make([]error, len(requests))
	for i, r := range requests {
		if d.failure == nil {
			refusals[i] = r.decide()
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

// serveCleanup serves a request that only removes history. The core has no part
// in that, so the daemon can go on if the store refuses it.
func (d *Daemon) serveCleanup(r *request) error {
	if err := r.decide(); err != nil {
		return err
	}
	if err := d.flush(); err != nil {
		return err
	}
	return r.answer()
}

func (r *request) decide() error {
	if r.Decide == nil {
		return nil
	}
	return r.Decide()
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

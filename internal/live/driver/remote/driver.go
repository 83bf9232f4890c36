package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Driver is a site's driver at the far end, as seen from here. Its times are on
// this machine's clock.
type Driver struct {
	host  *Host
	place Place
	far   farThing
	doubt driver.Doubt
	blind atomic.Bool // the last Observe failed
}

var _ driver.Distant = (*Driver)(nil)

// Driver returns the driver of one of the host's sites. It does not dial.
func (h *Host) Driver(place Place) *Driver {
	return &Driver{host: h, place: place, doubt: driver.NewDoubt()}
}

// farThing is something that is opened once on each stream.
type farThing struct {
	mu      sync.Mutex
	session *session
	handle  Handle
}

func (t *farThing) on(s *session, open func() (Handle, error)) (Handle, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.session != s {
		handle, err := open()
		if err != nil {
			return 0, err
		}
		t.session, t.handle = s, handle
	}
	return t.handle, nil
}

func (d *Driver) reach(ctx context.Context) (*session, Handle, error) {
	s, err := d.host.connect(ctx)
	if _, refused := errors.AsType[RefusedError](err); refused {
		// The host may serve several sites, and have outlasted the one that first dialed it.
		err = fmt.Errorf("%w. To log in again, run `duly site check %s` in a terminal", err, d.place.Site.Name)
	}
	if err != nil {
		return nil, 0, err
	}
	handle, err := d.far.on(s, func() (Handle, error) {
		placeJSON, err := json.Marshal(d.place)
		if err != nil {
			return 0, err
		}
		return call[Handle](ctx, s, driverService+".Open", placeJSON)
	})
	return s, handle, err
}

// Capacity asks the far driver.
func (d *Driver) Capacity(ctx context.Context) (model.Supply, error) {
	_, has, err := d.survey(ctx)
	return has, err
}

func (d *Driver) survey(ctx context.Context) (s *session, has model.Supply, err error) {
	s, handle, err := d.reach(ctx)
	if err == nil {
		has, err = call[model.Supply](ctx, s, driverService+".Capacity", handle)
	}
	return s, has, err
}

// Start asks the far driver.
func (d *Driver) Start(ctx context.Context, id model.WorkerID, size model.Resources, limit model.Duration, exclude []model.NodeName) error {
	err := d.tell(ctx, ".Start", WorkerCall{Worker: id, Size: size, Limit: limit, Exclude: exclude})
	if err != nil {
		d.doubt.Raise()
	}
	return err
}

// Release asks the far driver.
func (d *Driver) Release(ctx context.Context, id model.WorkerID) error {
	return d.tell(ctx, ".Release", WorkerCall{Worker: id})
}

func (d *Driver) tell(ctx context.Context, method string, about WorkerCall) error {
	s, handle, err := d.reach(ctx)
	if about.Driver = handle; err == nil {
		_, err = call[None](ctx, s, driverService+method, about)
	}
	return err
}

// Observe asks the far driver. While that is out of reach, all workers are unknown.
func (d *Driver) Observe(ctx context.Context, ids []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	s, handle, err := d.reach(ctx)
	if err != nil {
		return nil, err
	}
	seen, err := call[Observed](ctx, s, driverService+".Observe", ObserveCall{handle, ids})
	for id, status := range seen.Statuses {
		s.translate(&status.Since, &status.Expires)
		seen.Statuses[id] = status
	}
	if seen.Trouble != "" {
		err = errors.New(seen.Trouble)
	}
	if before := d.blind.Swap(err != nil); err != nil && !before {
		d.doubt.Raise()
	}
	return seen.Statuses, err
}

// Spool returns a spool that outlasts the stream.
func (d *Driver) Spool(ctx context.Context, id model.WorkerID) (spool.Spool, error) {
	far := &farSpool{driver: d, worker: id}
	_, handle, err := far.reach(ctx)
	switch {
	case err != nil:
		return nil, err
	case handle == 0:
		return nil, fs.ErrNotExist
	}
	return far, nil
}

// Watch keeps the site in reach. A stream that is replaced at once is no news.
func (d *Driver) Watch(ctx context.Context, tell func(driver.Contact)) {
	for delay := firstRedial; ctx.Err() == nil; {
		s, has, err := d.survey(ctx)
		if ctx.Err() != nil {
			return
		}
		tell(driver.Contact{Has: has, Trouble: err})
		switch {
		case err == nil:
			delay = firstRedial
			d.rest(ctx, s)
		case s == nil || s.life.Err() != nil:
			driver.Pause(ctx, firstRedial) // the host spaces the dials
		default:
			driver.Pause(ctx, delay)
			delay = min(2*delay, lastRedial)
		}
	}
}

// rest waits until there is reason to look at a site that was in order.
func (d *Driver) rest(ctx context.Context, s *session) {
	s.users.Add(1)
	defer s.users.Add(-1)
	select {
	case <-s.life.Done():
		driver.Pause(ctx, firstRedial)
	case <-d.doubt:
	case <-ctx.Done():
	}
}

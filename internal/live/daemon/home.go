package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/store"
)

// StoreID tells the daemon's store from any other.
func (d *Daemon) StoreID() store.ID { return d.storeID }

// CheckHome fails with home.ErrLost if the state folder is no longer the one that
// the daemon opened, and then has Run return that error. The loop checks at each
// turn, so only an idle daemon needs a caller to do so.
func (d *Daemon) CheckHome() error {
	if err := d.lock.Check(); err != nil {
		d.loseHome(err)
	}
	return context.Cause(d.homeInPlace)
}

// openStore opens a home's store, also on a full disk, so that gc can run.
func openStore(ctx context.Context, h home.Home) (*store.Store, error) {
	if h.LostStore() {
		return nil, fmt.Errorf("%s is empty or gone, though jobs have left files beside it; %w", h.Store(), store.ErrDamaged)
	}
	db, err := store.Open(ctx, h.Store())
	if !errors.Is(err, store.ErrFull) {
		return db, err
	}
	if err := h.FreeReserve(); err != nil {
		return nil, err
	}
	return store.Open(ctx, h.Store())
}

package daemon

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/spec"
)

// The default recipient is kept in the store, so that it stays in force when
// a daemon starts with a broken duly.toml. If there was none, the broken file may
// yet name one. Notices are then stored, and wait until the file is mended.

func (d *Daemon) recallDefault(ctx context.Context) (err error) {
	if d.post.fallback, err = d.store.Default(ctx); err != nil {
		return fmt.Errorf("read whom to notify: %w", err)
	}
	return nil
}

// takeDefault puts in force the default of a sound duly.toml.
func (d *Daemon) takeDefault(settings input.Settings) {
	if cmp.Or(settings.Notify, spec.Nobody) == spec.Nobody {
		d.setDefault(store.Default{})
		return
	}
	d.setDefault(store.Default{To: settings.Notify, Kinds: settings.NotifyOn})
}

// doubtDefault is for a duly.toml that has an error.
func (d *Daemon) doubtDefault() {
	if d.post.fallback.To == "" {
		d.setDefault(store.Default{Unknown: true})
	}
}

func (d *Daemon) setDefault(fallback store.Default) {
	if reflect.DeepEqual(fallback, d.post.fallback) {
		return
	}
	d.post.fallback, d.post.next = fallback, d.now
	d.pending.Notices.Default = &fallback
}

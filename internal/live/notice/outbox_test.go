package notice

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// fakeLoop has a clock and a batch, which is all that a notice about a series needs.
type fakeLoop struct {
	loop.Loop
	now   model.Time
	batch store.Batch
}

func (l *fakeLoop) Now() model.Time     { return l.now }
func (l *fakeLoop) Batch() *store.Batch { return &l.batch }

func TestANoticeIsTriedWithBackoffAndThenGivenUp(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := store.OpenUnsynced(t.Context(), filepath.Join(t.TempDir(), "duly.db"))
	check(err)
	defer db.Close()
	l := &fakeLoop{now: 1e12}
	var tries []model.Time
	var last store.OutboxEntry
	outbox, err := Open(t.Context(), Deps{
		Loop: l, Store: db, Log: slog.New(slog.DiscardHandler),
		SeriesEnvs: environ.Folder(t.TempDir()),
		Deliver: func(context.Context, Address, store.Notice) error {
			tries = append(tries, l.now)
			return errors.New("nobody home")
		},
	})
	check(err)
	defer outbox.Close()

	outbox.SeriesUnbooked(store.Series{ID: 1}, Address{To: "tell"})
	for turns := 0; outbox.Due() != model.Never; turns++ {
		if turns > 10*maxTries {
			t.Fatalf("the outbox is still due after %d tries", len(tries))
		}
		l.now = outbox.Due()
		check(db.Commit(l.batch))
		l.batch = store.Batch{}
		outbox.Send()
		if len(outbox.sending) > 0 {
			<-outbox.Ready()
			outbox.Collect()
			last = l.batch.Notices.Tried[0]
		}
	}

	if last.Trouble != "nobody home" || last.Due != model.Never || len(tries) != maxTries {
		t.Fatalf("after %d tries the entry is %+v", len(tries), last)
	}
	for i, want := range map[int]model.Duration{1: model.Second, 2: 2 * model.Second, 5: 16 * model.Second, maxTries - 1: model.Hour} {
		if pause := tries[i].Sub(tries[i-1]); pause != want {
			t.Errorf("pause %d is %d ms, want %d", i, pause, want)
		}
	}
}

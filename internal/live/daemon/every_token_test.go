package daemon

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/live/store"
)

// Such a store names a series' token only in its template, and paused nothing when that was revoked.
func TestAnOlderStoresSeriesIsPausedIfItsTokenWasRevoked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ revoked, replaced bool }{{}, {revoked: true}, {revoked: true, replaced: true}} {
		r := newRig(t)
		addToken := func(d *Daemon) error {
			_, _, err := d.AddToken(t.Context(), "ci", Admin)
			return err
		}
		run := array("report", 1)
		run.Token = "ci"
		r.do(addToken, func(d *Daemon) error {
			_, err := d.AddSeries(t.Context(), nightly, run)
			return err
		})
		older := r.series().Series
		older.Token = nil
		batch := store.Batch{Series: []store.SeriesChange{{Series: older}}}
		if c.revoked {
			batch.Tokens = append(batch.Tokens, store.TokenChange{Token: store.Token{Name: "ci"}, Revoked: true})
		}
		if c.replaced {
			batch.Tokens = append(batch.Tokens, store.TokenChange{Token: store.Token{Name: "ci", Hash: make([]byte, len(digest{})), Created: r.now + 1}})
		}
		r.check(r.d.store.Commit(batch))

		r.restart()
		if s := r.series(); s.Paused != c.revoked || s.Revoked != c.revoked || (s.Run == nil) != c.revoked {
			t.Errorf("with its token %+v, the series is %+v", c, s)
		}
	}
}

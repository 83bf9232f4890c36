package daemon

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/auth"
	"github.com/duly-scheduler/duly/internal/live/loop"
)

// A series runs on the authority of the token that added it, or of the daemon's
// owner. When that token is revoked the series is paused, and whoever resumes it takes it over.

// pauseRevokedSeries pauses the series whose tokens are gone, as all are after a restore.
func (d *Daemon) pauseRevokedSeries() {
	for _, s := range d.calendar.series {
		revoked, settled := s.Revoked || d.Tokens.Check(*s.Token) != nil, s.Revoked && s.Paused
		if revoked && !settled {
			d.config.Log.Warn("pausing a series whose token is revoked", "series", s.ID, "token", *s.Token)
			d.revokeSeries(s)
		}
	}
}

// pauseSeriesOf pauses those of a token that is being revoked, and returns them.
func (d *Daemon) pauseSeriesOf(token string) (paused []*series) {
	for _, s := range d.calendar.series {
		if !s.Revoked && *s.Token == token {
			d.revokeSeries(s)
			paused = append(paused, s)
		}
	}
	return paused
}

func (d *Daemon) revokeSeries(s *series) {
	s.Revoked = true
	d.pause(s)
}

// Revocation is a token that has been revoked, and the series that this has paused.
type Revocation struct {
	auth.Token
	Paused []Series
}

// RevokeToken removes a token for good, and pauses its series in the same commit.
// The other jobs that it submitted go on.
func (d *Daemon) RevokeToken(ctx context.Context, name string) (Revocation, error) {
	var revocation Revocation
	var paused []*series
	return loop.Change(ctx, d, loop.Alone, func() (err error) {
		revocation.Token, err = d.Tokens.Revoke(name)
		if err == nil {
			paused = d.pauseSeriesOf(name)
		}
		return err
	}, func() (Revocation, error) {
		for _, s := range paused {
			revocation.Paused = append(revocation.Paused, d.seriesView(s))
		}
		return revocation, nil
	})
}

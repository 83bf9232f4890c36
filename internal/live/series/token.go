package series

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/auth"
	"github.com/duly-scheduler/duly/internal/live/loop"
)

// A series runs on the authority of the token that added it, or of the daemon's owner.
// When that token is revoked, the series is paused, and whoever resumes it takes it over.

// Revocation is a token that has been revoked, with the series that this has paused.
type Revocation struct {
	auth.Token
	Paused []View
}

// RevokeToken removes a token for good, and pauses its series in the same commit.
// The other jobs that it submitted go on.
func (m *Manager) RevokeToken(ctx context.Context, name string) (Revocation, error) {
	var token auth.Token
	var paused []*series
	return loop.Change(ctx, m.deps.Loop, loop.Alone,
		func() (err error) {
			token, err = m.deps.Tokens.Revoke(name)
			if err != nil {
				return err
			}
			for _, s := range m.all {
				if !s.Revoked && s.Token == name {
					s.Revoked = true
					m.pause(s)
					paused = append(paused, s)
				}
			}
			return nil
		},
		func() (Revocation, error) { return Revocation{token, m.views(paused)}, nil })
}

// PauseRevoked pauses the series whose tokens are gone, as all tokens are after a restore.
func (m *Manager) PauseRevoked() {
	for _, s := range m.all {
		if s.Revoked && s.Paused {
			continue
		}
		if s.Revoked || m.deps.Tokens.Check(s.Token) != nil {
			m.deps.Log.Warn("pausing a series whose token is revoked", "series", s.ID, "token", s.Token)
			s.Revoked = true
			m.pause(s)
		}
	}
}

package daemon

// A series runs on the authority of the token that added it, or of the daemon's
// owner. When that token is revoked the series is paused, and whoever resumes it takes it over.

// pauseRevokedSeries pauses the series whose tokens are gone, as all are after a restore.
func (d *Daemon) pauseRevokedSeries() {
	for _, s := range d.calendar.series {
		revoked, settled := s.Revoked || d.checkToken(*s.Token) != nil, s.Revoked && s.Paused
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

// checkToken refuses a token that is revoked, which may happen while its request is on the way.
// An empty name stands for the daemon's owner.
func (d *Daemon) checkToken(name string) error {
	if _, known := d.tokenNamed(name); name != "" && !known {
		return refuse(ErrConflict, "token %s has been revoked; the daemon's owner makes another with `duly token add`", name)
	}
	return nil
}

package link

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// observeEvery bounds how long a lost worker goes unnoticed.
	observeEvery = 500 * time.Millisecond
	expireEvery  = files.InputRetention / 6
)

// site asks its driver about all its workers at once, for as long as it has any.
type site struct {
	name      model.SiteName
	driver    driver.Driver
	ephemeral bool // Its files end with their workers, so what is to be kept must be copied home first.
	transfer  *files.Transfer
	joined    signal
	trouble   string // with the last observation, so that it is logged once

	watched      map[model.WorkerID]*worker // under Link.mu, as is the rest
	watching     bool
	holdsNoFiles bool // its SiteDir is known to hold no inputs and no kept files
}

// watch has w observed from now on, beginning at once.
func (l *Link) watch(w *worker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := w.site
	s.watched[w.id] = w
	if s.watching {
		s.joined.raise()
		return
	}
	s.watching = true
	l.busy.Go(func() {
		for l.observe(s) {
			select {
			case <-time.After(observeEvery):
			case <-s.joined:
			case <-l.ctx.Done():
				return
			}
		}
	})
}

// observe looks at a site's workers once, and reports whether it had any.
func (l *Link) observe(s *site) bool {
	l.mu.Lock()
	ids := slices.Sorted(maps.Keys(s.watched))
	s.watching = len(ids) > 0
	l.mu.Unlock()
	if len(ids) == 0 {
		return false
	}

	statuses, err := s.driver.Observe(l.ctx, ids)
	if err != nil && l.ctx.Err() == nil && err.Error() != s.trouble {
		l.log.Warn("cannot observe workers", "site", s.name, "error", err)
	}
	s.trouble = fmt.Sprint(err)

	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if w := s.watched[id]; w != nil {
			w.handleStatus(statuses[id])
		}
	}
	return true
}

// expireFiles has the sites remove inputs that are no longer used and files that
// were kept for long enough, until they hold none.
func (l *Link) expireFiles() {
	for backoff.Sleep(l.ctx, expireEvery) {
		if err := l.kept.Expire(); err != nil {
			l.log.Warn("cannot remove kept files", "error", err)
		}
		l.mu.Lock()
		sites := slices.DeleteFunc(slices.Collect(maps.Values(l.sites)), func(s *site) bool { return s.holdsNoFiles })
		l.mu.Unlock()
		for _, s := range sites {
			ctx, cancel := context.WithTimeout(l.ctx, expireEvery)
			answer, err := s.driver.Files(ctx, files.Request{Op: files.Expire})
			cancel()
			l.mu.Lock()
			s.holdsNoFiles = err == nil && answer.Error == "" && !answer.HoldsFiles && len(l.tracked) == 0
			l.mu.Unlock()
		}
	}
}

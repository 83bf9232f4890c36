package link

import (
	"cmp"
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Hindrance words for the user why tasks wait at one of a site's runners, or is empty.
func (l *Link) Hindrance(site model.SiteName) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(l.workers)) {
		w := l.workers[id]
		if hindrance := cmp.Or(w.observedHindrance, w.reportedHindrance); hindrance != "" && w.site.name == site && w.alive.Err() == nil {
			return hindrance
		}
	}
	return ""
}

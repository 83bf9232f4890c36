package link

import (
	"maps"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// maxMirrorInterval is the longest time between two copies of a running attempt's logs.
const maxMirrorInterval = time.Minute

// mirrored is how far a running attempt's logs are home.
type mirrored struct {
	since, due time.Time
	offsets    map[spool.Stream]int64
}

// mirrorLogs brings home the heads of running attempts' logs, for the case that
// their site never answers again. It looks at each heartbeat, and ever more
// rarely as an attempt ages. What fails is left for the next look.
func (w *worker) mirrorLogs(s spool.Spool) {
	all := map[model.AttemptID]*mirrored{}
	for w.heartbeat.wait(w.untilGone) {
		w.link.mu.Lock()
		running := maps.Clone(w.running)
		w.link.mu.Unlock()
		maps.DeleteFunc(all, func(id model.AttemptID, _ *mirrored) bool { _, runs := running[id]; return !runs })
		for id, began := range running {
			if all[id] == nil {
				all[id] = &mirrored{since: time.Now(), offsets: map[spool.Stream]int64{}}
			}
			m := all[id]
			if time.Now().Before(m.due) {
				continue
			}
			for _, stream := range spool.Streams() {
				m.offsets[stream], _ = w.fetchLog(w.untilGone, s, &began, stream, m.offsets[stream], spool.LogPart)
			}
			m.due = time.Now().Add(min(time.Since(m.since)/4, maxMirrorInterval))
		}
	}
}

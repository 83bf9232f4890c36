package runner

import (
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A sample of the load spans many heartbeats and many ticks of the kernel's
// clock, so that a moment's burst is not taken for the machine's state.
const (
	beatsPerSample = 6
	shortestSample = time.Second
)

// heart tells the daemon that the runner lives, and now and then how loaded its machine is.
type heart struct {
	every time.Duration // 0 until the daemon has said
	due   time.Time
	meter meter

	hindrance string // why tasks wait, if they do
}

func (h *heart) pace(every model.Duration) {
	h.every, h.due = time.Duration(every)*time.Millisecond, time.Now()
}

// tell has heartbeats say why tasks wait. A change is reported at once.
func (h *heart) tell(hindrance string) {
	if hindrance != h.hindrance {
		h.hindrance, h.due = hindrance, time.Now()
	}
}

// beat reports a heartbeat if one is due. They do not pile up in front of a full disk.
func (r *runner) beat() {
	h, now := &r.heart, time.Now()
	if h.every == 0 || now.Before(h.due) {
		return
	}
	if h.due = now.Add(h.every); r.unwritable {
		return
	}
	report := spool.Report{Kind: spool.Heartbeat, Trouble: h.hindrance}
	if now.Sub(h.meter.read) >= max(beatsPerSample*h.every, shortestSample) {
		report.FreeCPU = h.meter.sample(r.dir)
	}
	r.journal.Add(report)
}

package sim

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// scheduleProgress sets the time of a run's next report. All runs report in the same instants, which saves steps of the core.
func (w *world) scheduleProgress(r *run) {
	if every := model.Time(w.scenario.ProgressEvery); every > 0 {
		w.schedule(&event{at: (w.now/every + 1) * every, kind: progressDue, run: r})
	}
}

func (w *world) reportProgress(r *run) {
	if r.next == nil {
		return
	}
	site := r.worker.site
	work := min(r.goal, r.work+float64(max(w.now-r.since, 0))*site.pace())
	if work > 0 && !r.paused() && !site.silent {
		done := work / float64(w.rows[r.row].Runtime)
		w.report(core.Progressed{Attempt: r.id, Share: math.Pow(done, w.scenario.drawProgressPower(r.row))})
	}
	w.scheduleProgress(r)
}

package sim

import (
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A silent site works on, but its reports and the core's orders wait until the silence ends.

// from returns where a site's reports go.
func (w *world) from(s *site) *reports {
	if s.silent {
		return &s.heldReports
	}
	return &w.reports
}

func (w *world) scheduleSilence(s *site) {
	if len(s.silences) > 0 {
		w.schedule(&event{at: s.silences[0].Start, kind: silenceBegins, site: s})
	}
}

func (w *world) beginSilence(s *site) {
	s.silent = true
	end := s.silences[0].End
	if noticed := w.now.Add(w.scenario.Detect); noticed < end {
		w.schedule(&event{at: noticed, kind: silenceNoticed, site: s})
	}
	w.schedule(&event{at: end, kind: silenceEnds, site: s})
}

func (w *world) endSilence(s *site) {
	s.silent = false
	w.inputs = append(w.inputs, s.heldReports.inputs...)
	for _, effect := range s.heldOrders {
		w.perform(effect)
	}
	s.heldReports, s.heldOrders = reports{}, nil
	if !s.down {
		w.report(core.SiteSeen{Site: s.Name, State: model.SiteUp})
	}
	s.silences = s.silences[1:]
	w.scheduleSilence(s)
}

// settleUnheard follows the core's end of an attempt. One that did its work during a
// silence counts as done only now, and only if the core has not written it off.
func (w *world) settleUnheard(a *model.Attempt) {
	r := w.unheard[a.ID]
	if r == nil {
		return
	}
	delete(w.unheard, a.ID)
	if a.Outcome == model.Done {
		w.recordDone(r)
	}
}

// endWrittenOff ends the runs that go on at silent sites when the last job is over.
func (w *world) endWrittenOff() {
	for _, s := range w.sites {
		w.loseRuns(s)
	}
}

package sim

import (
	"container/heap"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// world is the sites as they really are. It writes what happens into result,
// and what the core gets to hear of it into reports.
type world struct {
	now    model.Time
	result *Result
	reports

	// lag is the part of a millisecond by which now was rounded up. Runs that
	// start now get it back, or else the rounding would add up along each chain
	// of jobs, and separate events that belong to one instant.
	lag float64

	rows      []workload.Row
	scenario  *Scenario
	sites     []*site
	workers   idTable[model.WorkerID, worker]
	runs      idTable[model.AttemptID, run]
	saved     map[int]float64          // by row: the work in its newest checkpoint
	unheard   map[model.AttemptID]*run // those that did their work at a silent site
	events    eventQueue
	scheduled int // events so far
}

type worker struct {
	id     model.WorkerID
	site   *site
	up     bool
	orders []*run // that wait for it to start
}

func newWorld(s *Scenario, result *Result) *world {
	w := &world{
		result: result, rows: s.Workload.Rows, scenario: s,
		runs: make([]*run, 0, len(s.Workload.Rows)+1), saved: map[int]float64{}, unheard: map[model.AttemptID]*run{},
	}
	for i, spec := range s.Sites {
		result.Usage[i] = make([]Level, 0, 2*len(w.rows)/len(s.Sites))
		w.sites = append(w.sites, &site{SiteSpec: spec, index: i, outages: s.OutagesAt(spec.Name), loads: s.loadsAt(spec.Name), silences: joinedAt(spec.Name, s.Silences)})
		w.scheduleOutage(w.sites[i])
		w.scheduleLoad(w.sites[i])
		w.scheduleSilence(w.sites[i])
	}
	return w
}

func (w *world) schedule(e *event) {
	w.scheduled++
	e.serial = w.scheduled
	heap.Push(&w.events, e)
}

func (w *world) nextEvent() model.Time {
	for len(w.events) > 0 {
		if e := w.events[0]; e.kind != runStepEnds || e.run.next == e {
			return e.at
		}
		heap.Pop(&w.events) // the run has been given another event since
	}
	return model.Never
}

// advance moves the clock, and lets all that is due happen.
func (w *world) advance(to model.Time) {
	w.now = to
	w.lag = 1
	for w.nextEvent() <= to {
		e := w.events[0]
		heap.Pop(&w.events)
		w.lag = min(w.lag, e.lag)
		switch e.kind {
		case runStepEnds:
			w.endRunStep(e.run)
		case workerStarts:
			w.startWorker(e.worker)
		case workerExpires:
			w.expire(e.worker)
		case siteFails:
			w.fail(e.site)
		case outageNoticed:
			w.from(e.site).report(core.SiteSeen{Site: e.site.Name, State: model.SiteDown})
		case siteRecovers:
			w.recover(e.site)
		case loadChanges:
			w.changeLoad(e.site)
		case loadSampled:
			w.sampleLoad(e.site)
		case silenceBegins:
			w.beginSilence(e.site)
		case silenceNoticed:
			w.report(core.SiteSeen{Site: e.site.Name, State: model.SiteSilent})
		case silenceEnds:
			w.endSilence(e.site)
		case progressDue:
			w.reportProgress(e.run)
		}
	}
}

// perform carries out an effect. Orders to a dead worker vanish.
func (w *world) perform(effect core.Effect) {
	if s := w.sites[effect.Worker.Site.Index]; s.silent {
		s.heldOrders = append(s.heldOrders, effect)
		return
	}
	if effect.Kind == core.GetWorker {
		w.getWorker(effect.Worker)
		return
	}
	at := w.workers.get(effect.Worker.ID)
	switch {
	case at == nil && effect.Kind == core.ReleaseWorker:
		w.report(core.WorkerGone{Worker: effect.Worker.ID})
	case at == nil:
	case effect.Kind == core.ReleaseWorker:
		w.dropWorker(at)
	case effect.Kind == core.Start:
		w.order(effect.Attempt, at)
	case w.runs.get(effect.Attempt.ID) == nil:
	case effect.Kind == core.Checkpoint, effect.Kind == core.Suspend:
		w.save(w.runs.get(effect.Attempt.ID), effect.Kind == core.Suspend)
	case effect.Kind == core.Pause:
		w.pause(w.runs.get(effect.Attempt.ID))
	case effect.Kind == core.Resume:
		w.resume(w.runs.get(effect.Attempt.ID))
	default:
		w.stop(w.runs.get(effect.Attempt.ID), effect.Kind == core.Stop)
	}
}

func (w *world) getWorker(asked *model.Worker) {
	site := w.sites[asked.Site.Index]
	if site.down {
		return
	}
	at := &worker{id: asked.ID, site: site}
	w.workers.put(at.id, at)
	site.workers = append(site.workers, at)
	site.workersAsked++
	if wait := w.scenario.drawQueueWait(site, site.workersAsked); wait == 0 {
		w.startWorker(at)
	} else {
		w.schedule(&event{at: w.now.Add(wait), kind: workerStarts, worker: at})
	}
}

func (w *world) startWorker(at *worker) {
	if w.workers.get(at.id) == nil {
		return
	}
	at.up = true
	expires := w.now.Add(at.site.TimeLimit())
	if expires != model.Never {
		w.schedule(&event{at: expires, kind: workerExpires, worker: at})
	}
	w.from(at.site).report(core.WorkerUp{Worker: at.id, At: w.now, Expires: expires})
	for _, r := range at.orders {
		w.start(r)
	}
	at.orders = nil
}

func (w *world) expire(at *worker) {
	if w.workers.get(at.id) == nil {
		return
	}
	for _, r := range slices.Clone(at.site.runs) {
		if r.worker == at {
			w.end(r, model.Lost)
			w.from(at.site).reportEnded(core.Ended{Attempt: r.id, Start: r.start, End: w.now, Outcome: model.Lost, Expired: true})
		}
	}
	w.dropWorker(at)
}

// dropWorker ends a worker, with any runs that the core has written off.
func (w *world) dropWorker(at *worker) {
	for _, r := range slices.Clone(at.site.runs) {
		if r.worker == at {
			w.end(r, model.Lost)
		}
	}
	w.workers.put(at.id, nil)
	at.site.workers = slices.DeleteFunc(at.site.workers, func(other *worker) bool { return other == at })
	w.from(at.site).report(core.WorkerGone{Worker: at.id})
}

package sim

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

type site struct {
	model.SiteSpec
	index   int
	down    bool
	load    float64 // the share of its CPUs that others take
	busy    int     // CPUs
	workers []*worker
	runs    []*run // in no order

	outages []workload.Outage // the present one, and those to come
	loads   []loadStep        // those to come
	samples int               // how many samples are still to be taken once the load has gone

	workersAsked int // so far

	silent      bool
	silences    []workload.Outage // the present one, and those to come
	heldReports reports
	heldOrders  []core.Effect
}

// pace returns the work that a task does here in a millisecond.
func (s *site) pace() float64 { return s.Speed * s.freeCPU() }

func (s *site) freeCPU() float64 {
	const least = 0.01 // even an overloaded machine makes some progress
	return max(1-s.load, least)
}

func (s *site) transfer(size model.Bytes) model.Duration {
	if s.Bandwidth == 0 {
		return 0
	}
	return model.Seconds(float64(size) / s.Bandwidth)
}

// OutagesAt returns a site's outages in order, with those that touch joined.
func (s *Scenario) OutagesAt(name model.SiteName) []workload.Outage { return joinedAt(name, s.Outages) }

func joinedAt(name model.SiteName, all []workload.Outage) (joined []workload.Outage) {
	var own []workload.Outage
	for _, outage := range all {
		if outage.Site == name && outage.Start < outage.End {
			own = append(own, outage)
		}
	}
	slices.SortFunc(own, func(a, b workload.Outage) int { return cmp.Compare(a.Start, b.Start) })
	for _, outage := range own {
		if last := len(joined) - 1; last >= 0 && outage.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, outage.End)
		} else {
			joined = append(joined, outage)
		}
	}
	return joined
}

func (w *world) scheduleOutage(s *site) {
	if len(s.outages) > 0 {
		w.schedule(&event{at: s.outages[0].Start, kind: siteFails, site: s})
	}
}

// fail ends everything at a site, and tells nobody yet.
func (w *world) fail(s *site) {
	s.down = true
	w.loseRuns(s)
	for _, at := range s.workers {
		w.workers.put(at.id, nil)
		for _, r := range at.orders {
			w.runs.put(r.id, nil)
		}
	}
	s.workers = nil
	end := s.outages[0].End
	w.schedule(&event{at: min(w.now.Add(w.scenario.Detect), end), kind: outageNoticed, site: s})
	w.schedule(&event{at: end, kind: siteRecovers, site: s})
}

func (w *world) loseRuns(s *site) {
	for len(s.runs) > 0 {
		w.end(s.runs[0], model.Lost)
	}
}

func (w *world) recover(s *site) {
	s.down = false
	s.outages = s.outages[1:]
	w.from(s).report(core.SiteSeen{Site: s.Name, State: model.SiteUp})
	w.scheduleOutage(s)
}

// A loadStep is a change in a site's background load.
type loadStep struct {
	at     model.Time
	change float64
}

func (s *Scenario) loadsAt(name model.SiteName) (steps []loadStep) {
	for _, load := range s.Loads {
		if load.Site == name {
			steps = append(steps, loadStep{load.Start, load.Share}, loadStep{load.End, -load.Share})
		}
	}
	slices.SortStableFunc(steps, func(a, b loadStep) int { return cmp.Compare(a.at, b.at) })
	return steps
}

func (w *world) scheduleLoad(s *site) {
	if len(s.loads) > 0 {
		w.schedule(&event{at: s.loads[0].at, kind: loadChanges, site: s})
	}
}

// A site's load is sampled as a runner does it, for as long as there is load
// and until the core's smoothed view of it has died away.
const (
	sampleEvery  = 30 * model.Second
	samplesAfter = 40
	noLoad       = 1e-9 // what rounding leaves of loads that came and went
)

func (w *world) changeLoad(s *site) {
	for _, r := range s.runs {
		w.countWork(r)
	}
	s.load += s.loads[0].change
	s.loads = s.loads[1:]
	if s.load < noLoad {
		s.load = 0
	}
	for _, r := range s.runs {
		w.scheduleRun(r)
	}
	if s.samples == 0 {
		w.schedule(&event{at: w.now.Add(sampleEvery), kind: loadSampled, site: s})
	}
	s.samples = samplesAfter
	w.scheduleLoad(s)
}

func (w *world) sampleLoad(s *site) {
	if free := s.freeCPU(); !s.down && !s.silent {
		w.report(core.Measured{Site: s.Name, FreeCPU: &free})
	}
	if s.load == 0 {
		s.samples--
	}
	if s.samples > 0 {
		w.schedule(&event{at: w.now.Add(sampleEvery), kind: loadSampled, site: s})
	}
}

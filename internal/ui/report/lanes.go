package report

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/ui/chart"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// The limits of a Gantt chart.
const (
	mostJobs    = 1000 // in a log that is drawn job by job
	mostBoxes   = 2500
	mostLanes   = 40
	closeUpJobs = 500
)

// tones are those of attempts, in the order in which they are stacked.
var tones = []chart.Tone{chart.Fine, chart.Warning, chart.Bad}

// toneChooser returns what gives an attempt its tone. In a log with no deadlines, a
// job has fared badly if it waited longer than it ran.
func toneChooser(r *sim.Result) func(*sim.Attempt) chart.Tone {
	due := hasDeadlines(r.Scenario)
	return func(a *sim.Attempt) chart.Tone {
		switch row, fate := &r.Scenario.Workload.Rows[a.Row], &r.Fates[a.Row]; {
		case a.Outcome == model.Lost:
			return chart.Bad
		case due && fate.Outcome != sim.OnTime, !due && fate.Start.Sub(row.NotBefore) > fate.Over.Sub(fate.Start):
			return chart.Warning
		default:
			return chart.Fine
		}
	}
}

// scalesOf says by which resource each site is drawn. That is the scenario's scarce one, or CPUs at a site that has no limited amount of it.
func scalesOf(s *sim.Scenario) []chart.Scale {
	scarce := s.Scarce()
	scales := make([]chart.Scale, len(s.Sites))
	for i := range scales {
		capacity := s.Sites[i].Capacity
		scales[i] = chart.Scale{Resource: scarce, Capacity: capacity.Load()}
		if capacity.Load()[scarce] == 0 || scarce == model.RAM && capacity.Memory == model.AnyMemory {
			scales[i].Resource = model.CPU
		}
	}
	return scales
}

func emptyLanes(s *sim.Scenario) []chart.Lane {
	scales := scalesOf(s)
	lanes := make([]chart.Lane, min(len(s.Sites), mostLanes))
	for i := range lanes {
		site, scale := &s.Sites[i], scales[i]
		lanes[i] = chart.Lane{Name: string(site.Name), Note: text.Amount(scale.Resource, scale.Capacity[scale.Resource]), Size: float64(site.Capacity.CPUs)}
	}
	return lanes
}

// layerLanes shows each site's mean use over time, by tone, with its outages on top.
func layerLanes(r *sim.Result, end float64) []chart.Lane {
	lanes, clock := emptyLanes(r.Scenario), clockOf(r.Scenario)
	for i := range lanes {
		down := newMeans(end, laneSteps)
		for _, outage := range r.Scenario.OutagesAt(r.Scenario.Sites[i].Name) {
			down.add(clock.at(outage.Start), clock.at(outage.End), lanes[i].Size)
		}
		for _, tone := range tones {
			lanes[i].Layers = append(lanes[i].Layers, chart.Layer{Tone: tone, Step: down.step, Amounts: make([]float64, laneSteps)})
		}
		lanes[i].Layers = append(lanes[i].Layers, chart.Layer{Tone: chart.Muted, Step: down.step, Amounts: down.values})
	}
	toneOf, scales := toneChooser(r), scalesOf(r.Scenario)
	for a := range r.Stretches() {
		if int(a.Site) < len(lanes) {
			layer := lanes[a.Site].Layers[slices.Index(tones, toneOf(a))]
			scale := scales[a.Site]
			height := scale.Height(float64(scale.Units(r.Held(a))))
			means{layer.Step, layer.Amounts}.add(clock.at(a.Start), clock.at(a.End), height)
		}
	}
	return lanes
}

// closeUp returns a span that is the same for every policy. It starts when half
// of the work has been submitted, and has room for the jobs that fill the sites.
func closeUp(s *sim.Scenario) (from, to float64) {
	rows, clock := s.Workload.Rows, clockOf(s)
	work := func(i int) float64 { return rows[i].Runtime.Seconds() * float64(rows[i].CPUs) }
	var total, weighted float64
	for i := range rows {
		total, weighted = total+work(i), weighted+work(i)*rows[i].Runtime.Seconds()
	}
	first := 0
	for before := 0.0; before < total/2 && first < len(rows)-closeUpJobs; first++ {
		before += work(first)
	}
	from = clock.at(rows[first].Submit)
	return from, max(clock.at(rows[first+closeUpJobs-1].Submit), from+2*weighted/total)
}

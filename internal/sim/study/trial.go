package study

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
	"github.com/duly-scheduler/duly/internal/sim"
)

// A trial is what is kept of one policy's run under one seed.
type trial struct {
	sim.Scores
	outcomes []sim.Outcome // by row
	uses     []sim.SiteUse
	refusals map[model.Cause]int
	bags     int // jobs of several tasks
	bagSites int // the sites that each of those ran on, added up
	searches papers.Searches
}

func (t *trial) read(r *sim.Result) {
	t.Scores, t.uses, t.refusals = r.Scores(), r.SiteUses(), r.Refusals
	t.outcomes = make([]sim.Outcome, len(r.Fates))
	for i := range r.Fates {
		t.outcomes[i] = r.Fates[i].Outcome
	}
	type visit struct {
		bag  string
		site int32
	}
	bags, visits := map[string]bool{}, map[visit]bool{}
	for i := range r.Attempts {
		if a := &r.Attempts[i]; r.Scenario.Workload.Rows[a.Row].Extra().Job != "" {
			bag := r.Scenario.Workload.Rows[a.Row].More.Job
			bags[bag], visits[visit{bag, a.Site}] = true, true
		}
	}
	t.bags, t.bagSites = len(bags), len(visits)
}

// A measure is one figure of a trial.
type measure func(*trial) float64

func turnaround(t *trial) float64  { return t.MeanTurnaround }
func slowest(t *trial) float64     { return t.P95Turnaround }
func makespan(t *trial) float64    { return t.Makespan }
func cost(t *trial) float64        { return t.Cost }
func wasted(t *trial) float64      { return t.WastedWork }
func missed(t *trial) float64      { return 100 * t.Missed }
func utilisation(t *trial) float64 { return 100 * t.Utilization }
func balance(t *trial) float64     { return t.Balance }
func imbalance(t *trial) float64   { return 1 - t.Balance }

func sitesPerBag(t *trial) float64 { return float64(t.bagSites) / float64(max(1, t.bags)) }

// countAmongFirst counts those of the first jobs whose outcome matches.
func countAmongFirst(first int, match func(sim.Outcome) bool) measure {
	return func(t *trial) (count float64) {
		for _, outcome := range t.outcomes[:min(first, len(t.outcomes))] {
			if match(outcome) {
				count++
			}
		}
		return count
	}
}

// shareAt is the percentage of all busy time that one site had, by rank from the busiest.
func shareAt(rank int) measure {
	return func(t *trial) float64 {
		if len(t.uses) <= rank {
			return 0
		}
		busy := make([]float64, len(t.uses))
		for i, use := range t.uses {
			busy[i] = use.Busy
		}
		return 100 * descending(busy)[rank] / floats.Sum(busy)
	}
}

func descending(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	slices.Reverse(sorted)
	return sorted
}

package study

import (
	"fmt"

	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
)

var (
	ssi      = newCandidate("ssi", papers.SSI)
	fi       = newCandidate("fi", papers.FI)
	dhc      = hitCount("dhc", papers.Selection{Rule: papers.ByHitCount, CheckpointEvery: gridInterval})
	dhcAlone = hitCount("dhc-no-checkpoints", papers.Selection{Rule: papers.ByHitCount})
	ssiSaves = newCandidate("ssi-checkpoints", papers.Selection{Rule: papers.BySuccess, CheckpointEvery: gridInterval}.Make)
)

func hitCount(name string, parts papers.Selection) candidate {
	return candidate{name, func(t *trial) policy.Maker {
		counting := parts
		counting.Searches = &t.searches
		return counting.Make
	}}
}

// The paper's Table 1: turnaround, in no stated unit.
var (
	gridJobs       = []int{500, 1000, 1500, 2000, 4000, 9000}
	gridTurnaround = published{
		ssi.name: {673, 892, 947, 1050, 2099, 4978},
		dhc.name: {592, 746, 869, 900, 1110, 1150},
	}
)

var gridResources = []int{20, 40, 60, 80, 100}

// usualGrid is where the two sweeps cross.
var usualGrid = grid{resources: 100, tasks: 2000, bag: 1}

const bagOf = 50

// dulyUpTo is the most tasks that the default policy is given, short of a full
// study. It weighs every waiting job against all 100 sites at each event.
const dulyUpTo = 500

func deadlineHitCount(l *runner) ([]Table, []Claim) {
	main, all := []candidate{ssi, dhc, easy, duly}, []candidate{fi, ssi, ssiSaves, dhcAlone, dhc, easy, duly}
	run := func(g grid, candidates []candidate) results {
		if g.tasks > dulyUpTo && !l.Full {
			candidates = candidates[:len(candidates)-1]
		}
		return l.run(g.String(), g.draw, candidates)
	}
	usual := run(usualGrid, all)
	vary := func(numbers []int, change func(*grid, int)) (scenarios []results) {
		for _, n := range numbers {
			g, r := usualGrid, usual
			change(&g, n)
			if g != usualGrid {
				r = run(g, main)
			}
			scenarios = append(scenarios, r)
		}
		return scenarios
	}
	byJobs := vary(gridJobs, func(g *grid, n int) { g.tasks = n })
	byResources := vary(gridResources, func(g *grid, n int) { g.resources = n })
	bags := vary([]int{bagOf}, func(g *grid, n int) { g.bag = n })[0]

	tables := []Table{
		Table{Name: "turnaround-by-jobs", Title: "Mean turnaround on 100 resources", Unit: "s", By: "jobs", Plot: Lines}.
			withResults(rowsByNumber(gridJobs, byJobs, turnaround), main, gridTurnaround),
		Table{Name: "missed-by-jobs", Title: "Deadlines missed on 100 resources", Unit: "%", By: "jobs", Plot: Lines}.
			withResults(rowsByNumber(gridJobs, byJobs, missed), main, nil),
		Table{Name: "cost-by-resources", Title: "Cost of 2000 jobs", By: "resources", Plot: Lines}.
			withResults(rowsByNumber(gridResources, byResources, cost), main, nil),
		Table{Name: "turnaround-by-resources", Title: "Mean turnaround of 2000 jobs", Unit: "s", By: "resources", Plot: Lines}.
			withResults(rowsByNumber(gridResources, byResources, turnaround), main, nil),
		Table{Name: "parts", Title: "Selection and checkpoints apart, with " + usualGrid.String(), By: "measure"}.
			withResults(gridMeasures(usual), all, nil),
		Table{Name: "bags", Title: fmt.Sprintf("2000 tasks in bags of %d, on 100 resources", bagOf), By: "measure"}.
			withResults(append(gridMeasures(bags), row{"resources a bag ran on", bags, sitesPerBag}), main, nil),
		Table{Name: "searches", Title: "What dhc's selection took for a bag, on its first placement", By: "measure"}.
			withResults([]row{{"number of resources", bags, resourcesChosen}, {"searches", bags, searchesMade}}, []candidate{dhc}, nil),
	}
	return tables, gridClaims(byJobs, usual, bags)
}

func (g grid) String() string {
	if g.bag > 1 {
		return fmt.Sprintf("bags of %d on %d resources", g.bag, g.resources)
	}
	return fmt.Sprintf("%d jobs on %d resources", g.tasks, g.resources)
}

func gridMeasures(r results) []row {
	return []row{
		{"mean turnaround, s", r, turnaround}, {"95th percentile, s", r, slowest}, {"missed, %", r, missed},
		{"cost", r, cost}, {"wasted work, s", r, wasted},
	}
}

func resourcesChosen(t *trial) float64 {
	return float64(t.searches.Sites) / float64(max(1, t.searches.Jobs))
}

func searchesMade(t *trial) float64 {
	return float64(t.searches.Widenings) / float64(max(1, t.searches.Jobs))
}

func gridClaims(byJobs []results, usual, bags results) (claims []Claim) {
	beats := func(text string, r results, m measure) Claim {
		return claim(text, r.of(dhc.name, m), r.of(ssi.name, m))
	}
	for i, jobs := range gridJobs {
		claims = append(claims, beats(fmt.Sprintf("dhc has a lower turnaround than ssi with %d jobs", jobs), byJobs[i], turnaround).
			withPublished(gain(gridTurnaround[dhc.name][i], gridTurnaround[ssi.name][i])))
	}
	return append(claims,
		beats("dhc misses fewer deadlines than ssi, with 2000 jobs", usual, missed),
		beats("dhc costs less than ssi, with 2000 jobs", usual, cost),
		beats("dhc costs less than ssi, with bags", bags, cost),
		beats("dhc runs a bag on fewer resources than ssi", bags, sitesPerBag),
	)
}

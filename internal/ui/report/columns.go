package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/ui/chart"
)

// Column is one score, across the policies.
type Column struct {
	Name, Meaning string
	Brief         bool // it belongs in a short table too
	Cells         []Cell
	unit          chart.Unit
}

// Cell is one policy's score. Text is empty if it has none.
type Cell struct {
	Text  string
	Best  bool // no policy does better, and some do worse
	value float64
}

// better is the direction in which a score improves.
type better int

const (
	lower   better = -1
	neither better = 0
	higher  better = 1
)

var (
	percent  = chart.Unit{Step: chart.Percent.Step, Write: writePercent}
	fraction = chart.Unit{Step: chart.Number.Step, Write: func(v float64) string { return fmt.Sprintf("%.3f", v) }}
	cpuHours = chart.Unit{Step: chart.Number.Step, Write: func(v float64) string { return chart.Number.Write(v/3600) + "h" }}
)

// writePercent never rounds a few jobs to none, or nearly all to all.
func writePercent(share float64) string {
	switch {
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
}

func orNone(score *float64) float64 {
	if score == nil {
		return math.NaN()
	}
	return *score
}

func hasDeadlines(s *sim.Scenario) bool {
	return slices.ContainsFunc(s.Workload.Rows, func(row workload.Row) bool { return row.Deadline != model.Never })
}

// Compare returns the scores that say something about this scenario, the most telling first.
func Compare(scenario *sim.Scenario, scores []sim.Scores) (columns []Column) {
	type of = sim.Scores
	const always, brief, full = true, true, false
	some := func(score func(of) bool) bool { return slices.ContainsFunc(scores, score) }
	due := hasDeadlines(scenario)
	promises := due && some(func(s of) bool { return s.Promised > 0 })
	unfinished := some(func(s of) bool { return s.Unfinished > 0 }) && (!due || scenario.Late != model.LateStop) // else it equals Missed
	for _, c := range []struct {
		name, meaning string
		shown, brief  bool
		unit          chart.Unit
		better        better
		score         func(of) float64
	}{
		{"Missed", "Jobs that were not done by their deadline: late, dropped, rejected or failed.", due, brief, percent, lower, func(s of) float64 { return s.Missed }},
		{"Missed work", "The same, with each job weighed by its run time and CPUs.", due, full, percent, lower, func(s of) float64 { return s.MissedWork }},
		{"Unfinished", "Jobs that were rejected, dropped or failed.", unfinished, !due, percent, neither,
			func(s of) float64 { return float64(s.Unfinished) / float64(s.Jobs) }},
		{"Promised", "Jobs whose deadline was promised at submission.", promises, brief, percent, neither, func(s of) float64 { return s.Promised }},
		{"Kept", "Promised jobs that were on time.", promises, brief, percent, higher, func(s of) float64 { return orNone(s.Kept) }},
		{"Wait", "The mean time from when a job may start until it first does, of those that did.", always, brief, chart.Seconds, lower, func(s of) float64 { return s.MeanWait }},
		{"Slowdown", "The mean of a job's time until done over its run time, taken as at least 10 seconds.", always, brief, chart.Number, lower, func(s of) float64 { return s.MeanBoundedSlowdown }},
		{"Turnaround", "The mean time from submission until done, of the jobs that were.", always, !due, chart.Seconds, lower, func(s of) float64 { return s.MeanTurnaround }},
		{"Makespan", "From the first submission until the last job is done.", always, !due, chart.Seconds, lower, func(s of) float64 { return s.Makespan }},
		{"Utilization", "The busy share of the scarcest resource while its sites were up, within the makespan.", always, brief, percent, neither, func(s of) float64 { return s.Utilization }},
		{"Wasted", "CPU hours of work that were done and not kept.", some(func(s of) bool { return s.WastedWork > 0 }), brief, cpuHours, lower, func(s of) float64 { return s.WastedWork }},
		{"Cost", "CPU hours used, at each site's price.", some(func(s of) bool { return s.Cost > 0 }), brief, chart.Number, lower, func(s of) float64 { return s.Cost }},
		{"Balance", "Jain's index of the sites' busy time; 1 is even.", len(scenario.Sites) > 1, full, fraction, neither, func(s of) float64 { return s.Balance }},
		{"Fragmentation", "How finely idle time is cut up, from 0 to 1.", always, full, fraction, neither, func(s of) float64 { return s.Fragmentation }},
	} {
		if !c.shown {
			continue
		}
		column := Column{Name: c.name, Meaning: c.meaning, Brief: c.brief, unit: c.unit}
		for _, s := range scores {
			cell := Cell{value: c.score(s)}
			if !math.IsNaN(cell.value) {
				cell.Text = c.unit.Write(cell.value)
			}
			column.Cells = append(column.Cells, cell)
		}
		column.markBest(c.better)
		columns = append(columns, column)
	}
	return columns
}

// markBest goes by the figures as they are written, so that equal ones look equal.
func (c *Column) markBest(direction better) {
	scored := slices.DeleteFunc(slices.Clone(c.Cells), func(cell Cell) bool { return cell.Text == "" })
	if direction == neither || !slices.ContainsFunc(scored, func(cell Cell) bool { return cell.Text != scored[0].Text }) {
		return
	}
	best := scored[0]
	for _, cell := range scored {
		if float64(direction)*(cell.value-best.value) > 0 {
			best = cell
		}
	}
	for i := range c.Cells {
		c.Cells[i].Best = c.Cells[i].Text == best.Text
	}
}

package study

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
	"github.com/duly-scheduler/duly/internal/sched/policy/queue"
	"github.com/duly-scheduler/duly/internal/sim"
)

// A runner runs scenarios over the seeds. It keeps its first failure and does no
// more after it, so that a study reads straight through.
type runner struct {
	Options
	ctx      context.Context
	mostRows int // of each workload, for a quick test; 0 for all
	err      error
}

// A candidate is a policy under test. It is made for one trial, where it may keep notes.
type candidate struct {
	name string
	make func(*trial) policy.Maker
}

func newCandidate(name string, maker policy.Maker) candidate {
	return candidate{name, func(*trial) policy.Maker { return maker }}
}

// The policies that every study shows beside its paper's.
var (
	easy = newCandidate("easy", queue.EASY)
	duly = newCandidate("duly", promise.Duly)
)

// results are the trials of one scenario: by policy, then by seed.
type results map[string][]trial

func (l *runner) run(title string, draw func(seed uint64) *sim.Scenario, candidates []candidate) results {
	all := results{}
	for _, e := range candidates {
		all[e.name] = make([]trial, l.Seeds)
	}
	if l.err != nil {
		return all
	}
	if l.Progress != nil {
		l.Progress(title)
	}
	group, ctx := errgroup.WithContext(l.ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range l.Seeds {
		group.Go(func() error {
			scenario := draw(uint64(i + 1))
			if rows := &scenario.Workload.Rows; l.mostRows > 0 {
				*rows = (*rows)[:min(len(*rows), l.mostRows)]
			}
			for _, e := range candidates {
				if err := ctx.Err(); err != nil {
					return err
				}
				t := &all[e.name][i]
				result, err := sim.Run(scenario, e.name, e.make(t), nil)
				if err != nil {
					return fmt.Errorf("%s, seed %d: %w", title, i+1, err)
				}
				t.read(result)
			}
			return nil
		})
	}
	l.err = group.Wait()
	return all
}

// of returns one measure of a policy's trials.
func (r results) of(policy string, m measure) sample {
	s := make(sample, len(r[policy]))
	for i := range s {
		s[i] = m(&r[policy][i])
	}
	return s
}

// A row is one measure of one scenario.
type row struct {
	label string
	results
	measure
}

// rowsByNumber returns a row for each of some scenarios that differ in one number.
func rowsByNumber(numbers []int, scenarios []results, m measure) []row {
	rows := make([]row, len(numbers))
	for i, n := range numbers {
		rows[i] = row{strconv.Itoa(n), scenarios[i], m}
	}
	return rows
}

// published is a paper's figures: by policy, then by row.
type published map[string][]float64

// withResults returns the table with its rows, and a column for each candidate.
func (t Table) withResults(rows []row, candidates []candidate, paper published) Table {
	for _, r := range rows {
		t.Rows = append(t.Rows, r.label)
	}
	for _, e := range candidates {
		column := Column{Policy: e.name, Published: slices.Clone(paper[e.name])}
		for _, r := range rows {
			var cell *Estimate
			if r.results[e.name] != nil {
				cell = new(r.of(e.name, r.measure).estimate())
			}
			column.Measured = append(column.Measured, cell)
		}
		t.Columns = append(t.Columns, column)
	}
	return t
}

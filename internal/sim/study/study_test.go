package study

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
)

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.4f, want %.4f ± %g", what, got, want, within)
	}
}

// The deviation of 1 to 5 is √2.5, and tables give 2.776 for t with 4 degrees of freedom.
func TestInterval(t *testing.T) {
	e := sample{1, 2, 3, 4, 5}.estimate()
	near(t, "the mean", e.Mean, 3, 1e-9)
	near(t, "the margin", e.Margin, 2.776*math.Sqrt(2.5/5), 0.001)
}

func TestClaimsGoByPairs(t *testing.T) {
	base := sample{10, 100, 190}
	for _, c := range []struct {
		ours sample
		gain float64
		want Finding
	}{
		{sample{5, 95, 185}, 5, Held}, // though the two samples overlap widely
		{sample{15, 105, 195}, -5, Reversed},
		{sample{9, 110, 166}, 5, Unclear},
		{base, 0, Unclear},
	} {
		got := claim("", c.ours, base)
		near(t, "the gain", got.Measured.Mean, c.gain, 1e-9)
		if got.Finding != c.want {
			t.Errorf("%v against %v: %s, want %s", c.ours, base, got.Finding, c.want)
		}
	}
}

// load returns the work that a scenario offers, as a share of what its sites can do while jobs arrive.
func load(s *sim.Scenario) float64 {
	var work, speed float64
	for _, row := range s.Workload.Rows {
		work += row.Runtime.Seconds()
	}
	for _, site := range s.Sites {
		speed += site.Speed
	}
	return work / speed / s.Workload.Rows[len(s.Workload.Rows)-1].Submit.Seconds()
}

func TestScenariosAreAsDescribed(t *testing.T) {
	const seeds = 20
	var singles, bags, booked, down, length float64
	for seed := range uint64(seeds) {
		s := usualGrid.draw(seed)
		singles, bags = singles+load(s), bags+load(grid{100, 9000, bagOf}.draw(seed))
		booked += load(lanes{count: 15}.draw(seed))
		for _, o := range s.Outages {
			down += max(0, min(o.End, at(2000)).Sub(o.Start).Seconds())
		}
		b := burst{10, 60, true}.draw(seed)
		for _, row := range b.Workload.Rows {
			length += row.Runtime.Seconds() / 60
		}
		near(t, "the mean chance of a mishap", sample(b.LossChances).estimate().Mean, 0.2*0.3+0.8*0.02, 1e-9)
	}
	near(t, "the grid's load", singles/seeds, 0.7, 0.03)
	near(t, "its load with bags", bags/seeds, 0.7, 0.06)
	near(t, "its share of time down", down/seeds/100/2000, 0.2*30/150+0.8*30/3630, 0.005)
	near(t, "the lanes' load", booked/seeds, 330.0/15/22.5, 0.02)
	near(t, "a burst's mean run time", length/seeds, 150_000/1000, 6)
}

func TestMoreResourcesChangeNoJob(t *testing.T) {
	few, many := grid{20, 50, 1}.draw(7), grid{100, 50, 1}.draw(7)
	if !reflect.DeepEqual(few.Workload, many.Workload) || !reflect.DeepEqual(few.Sites, many.Sites[:20]) {
		t.Error("the two grids differ in more than their further sites")
	}
}

// Two resources of speeds 1 and 3 run a job of 30s each, so they are busy for 30s and 10s.
func TestTablesHoldWhatWasRun(t *testing.T) {
	l := &runner{Options: Options{Seeds: 2}, ctx: t.Context()}
	r := l.run("", func(seed uint64) *sim.Scenario {
		s := newScenario(seed, model.LateRun)
		s.Sites = append(s.Sites, newSite(0, 1, 1), newSite(1, 1, 3))
		s.Workload.Rows = append(s.Workload.Rows, newRow(0, 0, 30), newRow(1, 0, 30))
		s.Workload.Rows[1].Deadline = at(20)
		return s
	}, []candidate{ahswdg})
	rows := []row{{"", r, makespan}, {"", r, turnaround}, {"", r, shareAt(0)}, {"", r, balance}, {"", r, countAmongFirst(1, unfulfilled)}, {"", r, countAmongFirst(2, unfulfilled)}}
	table := Table{}.withResults(rows, []candidate{ahswdg, duly}, nil)
	for i, want := range []float64{30, 20, 75, 0.8, 0, 1} {
		if got := *table.Columns[0].Measured[i]; got != (Estimate{Mean: want}) || table.Columns[1].Measured[i] != nil {
			t.Errorf("row %d is %v and %v, want %v and nothing", i, got, table.Columns[1].Measured[i], want)
		}
	}
}

func rehearse(t *testing.T, s Study, full bool) Report {
	t.Helper()
	l := &runner{Options: Options{Seeds: 2, Full: full}, ctx: t.Context(), mostRows: 20}
	tables, claims := s.experiment(l)
	if l.err != nil {
		t.Fatal(l.err)
	}
	return Report{Tables: tables, Claims: claims}
}

func TestAFullStudyFillsEveryCellAndRepeatsItself(t *testing.T) {
	for _, s := range All() {
		report := rehearse(t, s, true)
		if _, err := json.Marshal(report); err != nil || len(report.Claims) == 0 || !reflect.DeepEqual(report, rehearse(t, s, true)) {
			t.Errorf("%s has a figure that is no number (%v), or no claims, or differs from run to run", s.Name, err)
		}
		for _, table := range report.Tables {
			for _, c := range table.Columns {
				if len(c.Measured) != len(table.Rows) || slices.Contains(c.Measured, nil) || len(c.Published) > len(table.Rows) {
					t.Errorf("%s: %s does not fit the rows of %s", s.Name, c.Policy, table.Name)
				}
			}
		}
	}
}

func TestOnlyTheDefaultPolicyIsLeftOutOfLargeGrids(t *testing.T) {
	for _, c := range rehearse(t, All()[0], false).Tables[0].Columns {
		for i, cell := range c.Measured {
			if leftOut := c.Policy == duly.name && gridJobs[i] > dulyUpTo; leftOut != (cell == nil) {
				t.Errorf("%s with %d jobs has %v", c.Policy, gridJobs[i], cell)
			}
		}
	}
}

func TestAStudyStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range All() {
		if _, err := s.Run(ctx, Options{Seeds: 2}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", s.Name, err)
		}
	}
}

package sim

import (
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// The chain is submitted at one instant, and in order of deadline it is back to front.
func TestAJobWaitsForAParentThatIsDueLater(t *testing.T) {
	s := scenario(one(host("a", 3, 1)),
		row("first", 0, 100, nil),
		due(row("second", 0, 100, &workload.More{After: []int{0}}), 9000),
		due(row("third", 0, 100, &workload.More{After: []int{1}}), 8000))
	for _, entry := range catalog.All() {
		for i, fate := range replay(t, s, entry.Name).Fates {
			if fate.Start != at(100*i) {
				t.Errorf("%s starts job %d at %vs, want %ds", entry.Name, i+1, fate.Start.Seconds(), 100*i)
			}
		}
	}
}

func TestJobsAfterOneThatFitsNoSiteAreSkipped(t *testing.T) {
	result := replay(t, scenario(one(host("a", 1, 1)),
		wide(row("wide", 0, 10, nil), 2),
		row("child", 1, 10, &workload.More{After: []int{0}}),
		row("grandchild", 2, 10, &workload.More{After: []int{1}}),
		row("other", 3, 10, nil)), "easy")
	want := []workload.Skipped{
		{Reason: "wider than every site", Rows: 1, First: "job wide"},
		{Reason: "that come after a skipped job", Rows: 2, First: "job child"},
	}
	if !slices.Equal(result.Skipped, want) || len(result.Attempts) != 1 {
		t.Errorf("skipped %v and made %d attempts, want %v and 1", result.Skipped, len(result.Attempts), want)
	}
}

package cli

import (
	"slices"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestExportKeepsOnlyLinksThatCanBeReplayed(t *testing.T) {
	at := func(seconds int64) spec.Time { return spec.Time{Time: time.Unix(seconds, 0)} }
	rows, leftOut := rowsOf([]api.PastJob{
		{ID: 1, Submitted: at(10), Total: 4},
		{ID: 2, Submitted: at(20), Total: 3, Tasks: []api.PastTask{{Task: 1, Runtime: 5}, {Task: 3, Runtime: 6}}},
		{ID: 3, Submitted: at(15), Total: 1, Tasks: []api.PastTask{{Task: 1, Runtime: 7}}, After: []model.JobID{1, 2}},
	})
	if len(rows) != 3 || leftOut != 5 {
		t.Fatalf("got %d rows and left out %d tasks, want 3 and 5", len(rows), leftOut)
	}
	if last := rows[2]; rows[1].ID != "2_3" || !slices.Equal(last.More.After, []int{0}) || last.Submit != rows[0].Submit {
		t.Errorf("got %+v, the last after %v; want it after row 0, and not submitted before that", rows, last.More.After)
	}
}

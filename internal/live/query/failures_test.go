package query

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestFailuresThatDifferOnlyByTaskShareAGroup(t *testing.T) {
	g := grouping{limit: 1, places: map[string]int{}}
	for _, f := range []struct {
		code         int
		sample, line string
	}{
		{1, "a", "cannot read a.txt at 0x1f"}, {1, "b", "cannot read b.txt at 0x2e"}, {2, "c", "cannot read c.txt at 0x1f"}, {1, "d", "no memory"},
	} {
		g.add(Attempt{Attempt: store.Attempt{Exit: model.Exit{Code: &f.code}}, Params: []spec.Param{{Name: "sample", Value: f.sample}}}, f.line)
	}
	if len(g.Groups) != 3 || g.Total != 4 || g.Groups[0].Count != 2 || len(g.Groups[0].Attempts) != 1 {
		t.Errorf("got %+v", g.Failures)
	}
}

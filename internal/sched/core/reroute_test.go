package core_test

import (
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
)

// Two tasks are routed at once, and the one that is left for site b avoids it.
func TestATaskThatItsQueueTurnsAwayIsRoutedAgain(t *testing.T) {
	one := model.Resources{CPUs: 1}
	c := core.New(papers.SSI, &model.Memory{}, 1)
	c.Step(0,
		core.SetSites{Sites: []model.SiteSpec{{Name: "a", Capacity: one, Speed: 1}, {Name: "b", Capacity: one, Speed: 1}}},
		core.Submit{ID: 1, Spec: model.JobSpec{Tasks: 2, Needs: one, Deadline: model.Never}})
	c.Step(1, core.Ended{Attempt: 1, End: 1, Outcome: model.Moved}, core.Ended{Attempt: 2, End: 1, Outcome: model.Failed})
	out := c.Step(2, core.Ended{Attempt: 3, End: 2, Outcome: model.Done})
	if !slices.ContainsFunc(out.Effects, func(e core.Effect) bool { return e.Kind == core.Start }) {
		t.Errorf("task 2 waits while both sites are idle: %+v", c.Job(1).Counts())
	}
}

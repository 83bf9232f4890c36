package query

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestTasksThatARunnerHoldsBackAreNotInUseAndNeedNoSiteCheck(t *testing.T) {
	policy, err := catalog.Named("duly")
	if err != nil {
		t.Fatal(err)
	}
	c := core.New(policy.Make, &model.Memory{}, 1)
	c.Step(0, core.SetSites{Sites: []model.SiteSpec{{Name: "a", Capacity: model.Resources{CPUs: 4}, Speed: 1}}})
	c.Step(0, core.Submit{ID: 1, Spec: model.JobSpec{Kind: "fit", Tasks: 4, Needs: model.Resources{CPUs: 1}, Deadline: model.Never}})
	c.Step(0, core.WorkerUp{Worker: 1, Expires: model.Never}, core.Started{Attempt: 1})

	site := ViewSite(c, c.Sites()[0], spec.Site{}, "tasks wait to start: memory is short", model.Time(model.Minute))
	if site.Running != 1 || site.Used.CPUs != 1 || site.CheckMayHelp {
		t.Errorf("one task of four has started, but the site is %+v", site)
	}
}

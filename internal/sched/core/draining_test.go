package core_test

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
)

func TestADrainingWorkerGetsNothingNewAndIsReleased(t *testing.T) {
	one, two := model.Resources{CPUs: 1}, model.Resources{CPUs: 2}
	for _, batch := range []*model.Batch{nil, {Node: two, TimeLimit: model.Forever}} {
		site := model.SiteSpec{Name: "a", Capacity: two, Speed: 1, Batch: batch}
		old := &model.Worker{ID: 1, Site: &model.Site{SiteSpec: site}, Size: two, Limit: model.Forever, Expires: model.Never, Draining: true}
		c := core.New(papers.SSI, &model.Memory{}, 1)
		c.Step(1,
			core.SetSites{Sites: []model.SiteSpec{site}},
			core.Restore{Workers: []*model.Worker{old}, LastWorker: 1},
			core.Submit{ID: 1, Spec: model.JobSpec{Tasks: 1, Needs: one, Deadline: model.Never}})
		if attempts := c.Job(1).Attempts; len(attempts) != 1 || attempts[0].Worker == old || !old.Released {
			t.Errorf("with the queue %+v, the job has the attempts %+v, and the old worker is %+v", batch, attempts, old)
		}
	}
}

func TestAnAttemptOfADrainingWorkerIsNotCalledPaused(t *testing.T) {
	one := model.Resources{CPUs: 1}
	site := model.SiteSpec{Name: "a", Capacity: one, Speed: 1}
	old := &model.Worker{ID: 1, Site: &model.Site{SiteSpec: site}, Size: one, Expires: model.Never, Draining: true}
	job := &model.Job{ID: 1, JobSpec: model.JobSpec{Tasks: 1, Needs: one, Deadline: model.Never}, State: model.JobRunning, Drawn: 1}
	a := &model.Attempt{ID: 1, Job: job, Task: &model.Task{Number: 1, State: model.TaskActive}, Worker: old, Outcome: model.Running, End: model.Never}
	job.Attempts = []*model.Attempt{a}
	c := newScenario(t, "duly", false).core
	c.Step(0, core.SetSites{Sites: []model.SiteSpec{site}}, core.Restore{Jobs: []*model.Job{job}, Workers: []*model.Worker{old}})
	if a.Pausable() {
		t.Error("a policy may pause it")
	}
	c.Step(1, core.PauseJob{Job: 1})
	if a.Pause != nil {
		t.Error("it is called paused by hand")
	}
}

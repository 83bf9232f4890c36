package text

import (
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestASweepWithAFailedTaskCannotBeDone(t *testing.T) {
	now := time.Unix(1000, 0)
	sweep := api.Job{State: model.JobRunning, Deadline: spec.Time{Time: now.Add(time.Hour)}, Tasks: api.TaskCounts{Total: 4, Running: 3, Failed: 1}}
	if got := DeadlineStatus(sweep, now).News; got != "cannot be done, failed-task" {
		t.Errorf("while it runs, its status is %q", got)
	}
	sweep.State = model.JobFailed
	if got := DeadlineStatus(sweep, now).News; got != "" {
		t.Errorf("once it has failed, its status is %q", got)
	}
}

package cli

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestAPipelineWhoseStepsAreBookedIsNotListedAsUnbooked(t *testing.T) {
	pipeline, step, other := model.JobID(1), model.JobID(2), model.JobID(3)
	_, unbooked := lanesOf(api.Plan{
		Jobs:     []api.Job{{ID: &pipeline, StepCount: new(1)}, {ID: &step, Pipeline: &pipeline}, {ID: &other}},
		Bookings: []api.Booking{{Job: step, Site: "a", Tasks: 1}},
	})
	if len(unbooked) != 1 || *unbooked[0].ID != other {
		t.Errorf("the unbooked jobs are %+v, want only job %d", unbooked, other)
	}
}

package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// stepsOf lists a pipeline's steps, and nothing for any other job.
func (a *app) stepsOf(ctx context.Context, job api.Job, limit int) (api.JobList, error) {
	if job.StepCount == nil {
		return api.JobList{}, nil
	}
	return a.client.Steps(ctx, refTo(job), limit)
}

func (a *app) printSteps(steps []api.Job, now time.Time) {
	if len(steps) == 0 {
		return
	}
	rows := make([][]string, len(steps))
	for i, step := range steps {
		var due, end string
		if step.Deadline.Known() {
			due = text.Clock(step.Deadline.Time, now)
		}
		switch {
		case step.Finished.Known():
			end = text.Clock(step.Finished.Time, now)
		case step.Outlook.Expect.Known():
			end = "around " + text.Clock(step.Outlook.Expect.Time, now)
		}
		rows[i] = []string{
			fmt.Sprint(*step.ID), text.Printable(orZero(step.Name)), stateText(a.out, step),
			joined(", ", fmt.Sprintf("%d/%d", step.Tasks.Done, step.Tasks.Total), some(step.Tasks.Failed, "failed")),
			shorten(text.IDs(step.After), nameWidth), due, end,
		}
	}
	a.out.printf("\n")
	a.out.table([]string{"ID", "STEP", "STATE", "DONE", "AFTER", "DUE", "END"}, rows)
}

package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Drill is how far a task got in saving, stopping and resuming.
type Drill struct {
	Job     model.JobID      `json:"job"`
	Task    model.TaskNumber `json:"task"`
	Passed  bool             `json:"passed" doc:"It resumed, and has saved again or is done"`
	Trouble *string          `json:"trouble" doc:"What went wrong"`
	From    model.SiteName   `json:"from"`
	To      *model.SiteName  `json:"to" doc:"Where it started again, if it has"`
	Save    *Save            `json:"save" doc:"The checkpoint that it stopped after"`
	Away    *float64         `json:"seconds" doc:"From that save until it started again, by the sites' clocks"`
}

type drillRequest struct {
	JobPath
	Patience float64 `query:"patience" default:"600" minimum:"0" maximum:"86400" doc:"Seconds that it has to come back, once it has stopped"`
}

func (r routes) drill(ctx context.Context, in *drillRequest) (Drill, error) {
	drill, err := r.daemon.Drill(ctx, in.ref, durationOf(in.Patience))
	out := Drill{Job: drill.Task.ID, Task: drill.Task.Task, Passed: drill.Trouble == "", Trouble: orNull(drill.Trouble), From: drill.Before.Site}
	if saves := drill.Before.SaveLog.Recent; drill.Before.Outcome == model.Moved && len(saves) > 0 {
		last := saves[len(saves)-1]
		out.Save = new(saveOf(last))
		if after := drill.After; after != nil {
			out.To, out.Away = &after.Site, new(max(after.Start.Sub(last.At), 0).Seconds())
		}
	}
	return out, err
}

// Drill has a running task save, stop and resume. patience is how long it has to come back.
func (c *Client) Drill(ctx context.Context, ref spec.Ref, patience time.Duration) (Drill, error) {
	return changeJob[Drill](ctx, c, ref, request{method: http.MethodPost, path: fmt.Sprintf("/drill?patience=%.3f", patience.Seconds()), once: true})
}

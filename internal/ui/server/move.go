package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

type moveRequest struct {
	JobPath
	Body api.Destination
}

func (r routes) move(ctx context.Context, in *moveRequest) (api.Migration, error) {
	m, err := r.daemon.Move(ctx, in.ref, in.Body.To)
	return api.Migration{Job: jobOf(m.Job, now()), Move: api.Move{Destination: in.Body, Waiting: m.Waiting, Left: each(m.Left, attemptOf), Stayed: each(m.Stayed, attemptOf)}}, err
}

type drillRequest struct {
	JobPath
	Patience float64 `query:"patience" default:"600" minimum:"0" maximum:"86400" doc:"Seconds that it has to come back, once it has stopped"`
}

func (r routes) drill(ctx context.Context, in *drillRequest) (api.Drill, error) {
	drill, err := r.daemon.Drill(ctx, in.ref, durationOf(in.Patience))
	out := api.Drill{Job: drill.Task.ID, Task: drill.Task.Task, Passed: drill.Trouble == "", Trouble: orNull(drill.Trouble), From: drill.Before.Site}
	if saves := drill.Before.SaveLog.Recent; drill.Before.Outcome == model.Moved && len(saves) > 0 {
		last := saves[len(saves)-1]
		out.Save = new(saveOf(last))
		if after := drill.After; after != nil {
			out.To, out.Away = &after.Site, new(max(after.Start.Sub(last.At), 0).Seconds())
		}
	}
	return out, err
}

package server

import (
	"context"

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

package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

func (r routes) steps(ctx context.Context, in *partsRequest) (api.JobList, error) {
	list, err := r.daemon.Queries.Steps(ctx, in.ref, in.Limit)
	return api.JobList{Jobs: jobsOf(list.Jobs, now()), Total: list.Total}, err
}

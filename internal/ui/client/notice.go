package client

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Notices lists the notices about a job, oldest first.
func (c *Client) Notices(ctx context.Context, job model.JobID) ([]api.Delivery, error) {
	return get[[]api.Delivery](ctx, c, jobPath(spec.Ref{ID: job})+"/notices")
}

package client

import (
	"context"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Why explains a job.
func (c *Client) Why(ctx context.Context, ref spec.Ref) (api.Explanation, error) {
	return get[api.Explanation](ctx, c, jobPath(ref)+"/why")
}

package client

import (
	"context"
	"fmt"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Steps lists a pipeline's steps; all of them if limit is 0.
func (c *Client) Steps(ctx context.Context, ref spec.Ref, limit int) (api.JobList, error) {
	return get[api.JobList](ctx, c, fmt.Sprintf("%s/steps?limit=%d", jobPath(ref), limit))
}

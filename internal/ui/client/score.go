package client

import (
	"context"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Score scores all jobs.
func (c *Client) Score(ctx context.Context) (api.Score, error) {
	return get[api.Score](ctx, c, "/score")
}

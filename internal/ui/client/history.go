package client

import (
	"context"
	"fmt"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// History returns a page of the jobs whose id is above after, oldest first. It is empty after the last.
func (c *Client) History(ctx context.Context, after model.JobID) ([]api.PastJob, error) {
	return get[[]api.PastJob](ctx, c, fmt.Sprintf("/history?after=%d", after))
}

package client

import (
	"context"
	"net/http"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Collect removes old jobs, logs and other leftovers.
func (c *Client) Collect(ctx context.Context, asked api.Collection) (api.Collected, error) {
	return call[api.Collected](ctx, c, request{method: http.MethodPost, path: "/gc", body: asked})
}

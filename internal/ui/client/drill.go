package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Drill has a running task save, stop and resume. patience is how long it has to come back.
func (c *Client) Drill(ctx context.Context, ref spec.Ref, patience time.Duration) (api.Drill, error) {
	return changeJob[api.Drill](ctx, c, ref, request{method: http.MethodPost, path: fmt.Sprintf("/drill?patience=%.3f", patience.Seconds()), once: true})
}

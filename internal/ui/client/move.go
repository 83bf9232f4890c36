package client

import (
	"context"
	"net/http"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Move sends a job or task to a site, and returns once what ran elsewhere has saved and stopped, or has failed to.
func (c *Client) Move(ctx context.Context, ref spec.Ref, to model.SiteName) (api.Migration, error) {
	return changeJob[api.Migration](ctx, c, ref, request{method: http.MethodPost, path: "/move", body: api.Destination{To: to}})
}

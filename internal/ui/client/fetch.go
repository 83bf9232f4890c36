package client

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Kept lists the attempts of a job or task whose files are kept.
func (c *Client) Kept(ctx context.Context, ref spec.Ref) (api.KeptList, error) {
	return get[api.KeptList](ctx, c, jobPath(ref)+"/kept")
}

// Fetch returns the kept files of an attempt as a tar archive, which the caller closes.
func (c *Client) Fetch(ctx context.Context, id model.AttemptID) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodPost, path: fmt.Sprintf("/attempts/%d/fetch", id)}, nil)
}

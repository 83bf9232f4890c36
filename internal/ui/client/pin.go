package client

import (
	"context"
	"net/http"
	"slices"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// changeJob sends a request about a job or task. Its path is what follows the job's.
func changeJob[Out any](ctx context.Context, c *Client, ref spec.Ref, r request) (out Out, err error) {
	if ref.Name != "" {
		job, err := c.Job(ctx, ref)
		if err != nil {
			return out, err
		}
		ref = spec.Ref{ID: *job.ID, Task: ref.Task}
	}
	r.path = jobPath(ref) + r.path
	return call[Out](ctx, c, r)
}

// changeSeries sends a request about a series. Its path is what follows the series'.
func (c *Client) changeSeries(ctx context.Context, ref spec.Ref, r request) (api.Series, error) {
	if ref.Name != "" {
		all, err := c.AllSeries(ctx)
		if err != nil {
			return api.Series{}, err
		}
		named := slices.IndexFunc(all, func(s api.Series) bool { return s.Name != nil && ref == spec.Ref{Name: *s.Name} })
		if named < 0 {
			return api.Series{}, &Refusal{"there is no series " + ref.String() + "; `duly every ls` lists them"}
		}
		ref = spec.Ref{ID: all[named].ID}
	}
	r.path = seriesPath(ref) + r.path
	return call[api.Series](ctx, c, r)
}

// pinStore has all later requests name the store of the first answer that names one.
func (c *Client) pinStore(answer *http.Response) {
	if store := answer.Header.Get(api.StoreHeader); store != "" {
		c.store.CompareAndSwap(nil, &store)
	}
}

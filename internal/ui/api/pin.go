package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/duly-scheduler/duly/internal/spec"
)

// A request that is sent again must mean what it meant the first time. A name can
// pass to a newer job or series meanwhile, and an id to another store's job. So a
// client changes things only by id, and stays with the store that first answered it.

// storeHeader names the daemon's store in every answer. A request that has it is for that store alone.
const storeHeader = "Duly-Store"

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
func (c *Client) changeSeries(ctx context.Context, ref spec.Ref, r request) (Series, error) {
	if ref.Name != "" {
		all, err := c.AllSeries(ctx)
		if err != nil {
			return Series{}, err
		}
		named := slices.IndexFunc(all, func(s Series) bool { return s.Name != nil && ref == spec.Ref{Name: *s.Name} })
		if named < 0 {
			return Series{}, &Refusal{"there is no series " + ref.String() + "; `duly every ls` lists them"}
		}
		ref = spec.Ref{ID: all[named].ID}
	}
	r.path = seriesPath(ref) + r.path
	return call[Series](ctx, c, r)
}

// pinStore has all later requests name the store of the first answer that names one.
func (c *Client) pinStore(answer *http.Response) {
	if store := answer.Header.Get(storeHeader); store != "" {
		c.store.CompareAndSwap(nil, &store)
	}
}

// admitStore names the store in the answer, and reports whether the request is for it. If not, it refuses the request.
func admitStore(w http.ResponseWriter, r *http.Request, store string) bool {
	w.Header().Set(storeHeader, store)
	if meant := r.Header.Get(storeHeader); meant != "" && meant != store {
		refuse(w, http.StatusPreconditionFailed, "the state folder was replaced or restored while this command ran, "+
			"so its ids may now mean other jobs; `duly ls` lists those")
		return false
	}
	return true
}

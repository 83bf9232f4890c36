package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func jobPath(ref spec.Ref) string { return "/jobs/" + url.PathEscape(ref.String()) }

// Submit submits a job. One without a key gets a random one, so that asking
// again for an answer that was lost cannot queue it twice.
func (c *Client) Submit(ctx context.Context, s spec.Job) (api.Receipt, error) {
	keyed := s.Key != ""
	if !keyed {
		s.Key = rand.Text()
	}
	receipt, err := call[api.Receipt](ctx, c, request{method: http.MethodPost, path: "/jobs", body: s})
	receipt.Repeated = receipt.Repeated && keyed
	return receipt, err
}

// Jobs lists jobs, newest first.
func (c *Client) Jobs(ctx context.Context, l query.Listing) (api.JobList, error) {
	return get[api.JobList](ctx, c, fmt.Sprintf("/jobs?unfinished=%t&before=%d&limit=%d", l.Unfinished, l.Before, l.Limit))
}

// Job returns the job that ref names.
func (c *Client) Job(ctx context.Context, ref spec.Ref) (api.Job, error) {
	return get[api.Job](ctx, c, jobPath(ref))
}

// Wait returns the job once it is over, or has changed since the revision seen,
// or patience has run out.
func (c *Client) Wait(ctx context.Context, ref spec.Ref, seen query.Revision, patience time.Duration) (api.Update, error) {
	return get[api.Update](ctx, c, fmt.Sprintf("%s/wait?seen=%d&patience=%g", jobPath(ref), seen, patience.Seconds()))
}

// Amend changes an unfinished job.
func (c *Client) Amend(ctx context.Context, ref spec.Ref, a api.Amendment) (api.Job, error) {
	return changeJob[api.Job](ctx, c, ref, request{method: http.MethodPatch, body: a})
}

// Cancel begins to stop a job.
func (c *Client) Cancel(ctx context.Context, ref spec.Ref) (api.Job, error) {
	return changeJob[api.Job](ctx, c, ref, request{method: http.MethodPost, path: "/cancel"})
}

// Retry runs a job's failed and cancelled tasks again.
func (c *Client) Retry(ctx context.Context, ref spec.Ref, r spec.Retry) (api.Job, error) {
	return changeJob[api.Job](ctx, c, ref, request{method: http.MethodPost, path: "/retry", body: r, once: true})
}

// Attempts lists the attempts of a job or task; all of them if limit is 0.
func (c *Client) Attempts(ctx context.Context, ref spec.Ref, limit int) (api.AttemptList, error) {
	return get[api.AttemptList](ctx, c, fmt.Sprintf("%s/attempts?limit=%d", jobPath(ref), limit))
}

// Failures groups failed tasks by error, naming up to limit in each group, or all if that is 0.
func (c *Client) Failures(ctx context.Context, ref spec.Ref, limit int) (api.Failures, error) {
	return get[api.Failures](ctx, c, fmt.Sprintf("%s/failures?limit=%d", jobPath(ref), limit))
}

// Log reads the next piece of an attempt's output. It does not wait for more.
func (c *Client) Log(ctx context.Context, id model.AttemptID, stream spool.Stream, offset int64) (api.LogChunk, error) {
	return get[api.LogChunk](ctx, c, fmt.Sprintf("/attempts/%d/%s?offset=%d", id, stream, offset))
}

// Plan returns what runs now and what is booked.
func (c *Client) Plan(ctx context.Context) (api.Plan, error) { return get[api.Plan](ctx, c, "/plan") }

// Sites lists the sites.
func (c *Client) Sites(ctx context.Context) ([]api.Site, error) {
	return get[[]api.Site](ctx, c, "/sites")
}

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (api.Status, error) {
	return get[api.Status](ctx, c, "/daemon")
}

// Stop stops the daemon, and returns its last status once another may start.
func (c *Client) Stop(ctx context.Context) (api.Status, error) {
	return call[api.Status](ctx, c, request{method: http.MethodPost, path: "/daemon/stop", once: true})
}

package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func seriesPath(ref spec.Ref) string { return "/series/" + url.PathEscape(ref.String()) }

// AddSeries adds a recurring job. Its key is as in Submit.
func (c *Client) AddSeries(ctx context.Context, s api.NewSeries) (api.Receipt, error) {
	keyed := s.Job.Key != ""
	if !keyed {
		s.Job.Key = rand.Text()
	}
	receipt, err := call[api.Receipt](ctx, c, request{method: http.MethodPost, path: "/series", body: s})
	receipt.Repeated = receipt.Repeated && keyed
	return receipt, err
}

// AllSeries lists the recurring jobs, oldest first.
func (c *Client) AllSeries(ctx context.Context) ([]api.Series, error) {
	return get[[]api.Series](ctx, c, "/series")
}

// PauseSeries books no more runs, and cancels one that has not started.
func (c *Client) PauseSeries(ctx context.Context, ref spec.Ref) (api.Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodPost, path: "/pause"})
}

// ResumeSeries undoes PauseSeries.
func (c *Client) ResumeSeries(ctx context.Context, ref spec.Ref) (api.Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodPost, path: "/resume"})
}

// RemoveSeries is PauseSeries for good.
func (c *Client) RemoveSeries(ctx context.Context, ref spec.Ref) (api.Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodDelete, once: true})
}

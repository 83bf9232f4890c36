package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func sitePath(name model.SiteName) string { return "/sites/" + url.PathEscape(string(name)) }

// AddSite tries a site out, and adds it if it works. patience is how long the test task may wait in a batch queue.
func (c *Client) AddSite(ctx context.Context, site api.NewSite, patience time.Duration) (api.Checkup, error) {
	return call[api.Checkup](ctx, c, request{method: http.MethodPost, path: fmt.Sprintf("/sites?patience=%.3f", patience.Seconds()), body: site, once: true})
}

// CheckSite tries a site out, with patience as for AddSite.
func (c *Client) CheckSite(ctx context.Context, name model.SiteName, patience time.Duration) (api.Checkup, error) {
	return call[api.Checkup](ctx, c, request{method: http.MethodPost, path: fmt.Sprintf("%s/check?patience=%.3f", sitePath(name), patience.Seconds()), once: true})
}

// DrainSite keeps new tasks from a site.
func (c *Client) DrainSite(ctx context.Context, name model.SiteName) (api.Vacating, error) {
	return call[api.Vacating](ctx, c, request{method: http.MethodPost, path: sitePath(name) + "/drain"})
}

// ResumeSite undoes DrainSite.
func (c *Client) ResumeSite(ctx context.Context, name model.SiteName) (api.Vacating, error) {
	return call[api.Vacating](ctx, c, request{method: http.MethodPost, path: sitePath(name) + "/resume"})
}

// RemoveSite removes a site; with force, even if jobs depend on it.
func (c *Client) RemoveSite(ctx context.Context, name model.SiteName, force bool) (api.Vacating, error) {
	return call[api.Vacating](ctx, c, request{method: http.MethodDelete, path: fmt.Sprintf("%s?force=%t", sitePath(name), force), once: true})
}

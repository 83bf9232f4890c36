package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Collect removes old jobs, logs and other leftovers.
func (c *Client) Collect(ctx context.Context, asked api.Collection) (api.Collected, error) {
	return call[api.Collected](ctx, c, request{method: http.MethodPost, path: "/gc", body: asked})
}

// AddToken makes a token.
func (c *Client) AddToken(ctx context.Context, name string, role api.Role) (api.NewToken, error) {
	return call[api.NewToken](ctx, c, request{method: http.MethodPost, path: "/tokens", body: api.Token{Name: name, Role: role}, once: true})
}

// Tokens lists the tokens by name.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return get[[]api.Token](ctx, c, "/tokens")
}

// RevokeToken revokes a token, ends its streams and sessions, and pauses its series.
func (c *Client) RevokeToken(ctx context.Context, name string) (api.Token, error) {
	return call[api.Token](ctx, c, request{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(name), once: true})
}

// Link returns a link that signs one browser in, with the caller's role if role is "".
func (c *Client) Link(ctx context.Context, role api.Role) (api.Link, error) {
	link, err := call[api.Link](ctx, c, request{method: http.MethodPost, path: "/links?role=" + string(role)})
	if strings.HasPrefix(link.URL, "/") {
		link.URL = c.server + link.URL
	}
	return link, err
}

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

package client

import (
	"context"
	"net/http"
	"strings"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Link returns a link that signs one browser in, with the caller's role if role is "".
func (c *Client) Link(ctx context.Context, role api.Role) (api.Link, error) {
	link, err := call[api.Link](ctx, c, request{method: http.MethodPost, path: "/links?role=" + string(role)})
	if strings.HasPrefix(link.URL, "/") {
		link.URL = c.server + link.URL
	}
	return link, err
}

package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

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

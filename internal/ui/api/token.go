package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/duly-scheduler/duly/internal/live/daemon"
)

// Token is a named right to use the API over TCP.
type Token struct {
	Name    string `json:"name"`
	Role    Role   `json:"role" enum:"view,admin" doc:"An admin can run any command as the daemon's account"`
	Created Time   `json:"created" required:"false" readOnly:"true"`

	Paused []Series `json:"paused_series,omitzero" required:"false" readOnly:"true" doc:"Only when it is revoked: the recurring jobs that this has paused"`
}

// NewToken is a token with its secret, which is shown this once.
type NewToken struct {
	Token
	Secret string `json:"token"`
}

type (
	addTokenRequest struct{ Body Token }
	tokenPath       struct {
		Name string `path:"token" doc:"Its name"`
	}
)

// AddToken makes a token.
func (c *Client) AddToken(ctx context.Context, name string, role Role) (NewToken, error) {
	return call[NewToken](ctx, c, request{method: http.MethodPost, path: "/tokens", body: Token{Name: name, Role: role}, once: true})
}

// Tokens lists the tokens by name.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) { return get[[]Token](ctx, c, "/tokens") }

// RevokeToken revokes a token, ends its streams and sessions, and pauses its series.
func (c *Client) RevokeToken(ctx context.Context, name string) (Token, error) {
	return call[Token](ctx, c, request{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(name), once: true})
}

func (r routes) addToken(ctx context.Context, in *addTokenRequest) (NewToken, error) {
	token, secret, err := r.daemon.AddToken(ctx, in.Body.Name, in.Body.Role)
	return NewToken{Token: tokenOf(token), Secret: secret}, err
}

func (r routes) tokens(context.Context, *struct{}) ([]Token, error) {
	return each(r.daemon.Tokens(), tokenOf), nil
}

func (r routes) revokeToken(ctx context.Context, in *tokenPath) (Token, error) {
	revoked, err := r.daemon.RevokeToken(ctx, in.Name)
	token := tokenOf(revoked.Token)
	token.Paused = each(revoked.Paused, seriesOf)
	return token, err
}

func tokenOf(token daemon.Token) Token {
	return Token{Name: token.Name, Role: token.Role, Created: timeOf(token.Created)}
}

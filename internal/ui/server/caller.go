package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/auth"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Caller is who makes a request.
type Caller struct {
	Token string // its name; "" for the daemon's owner
	Role  api.Role
	Base  string // the path, ending in a slash, at which the caller's URLs start

	valid   context.Context // ends when the caller's right does
	remote  bool            // it came over TCP
	signOut func()          // nil unless it is a browser's session
}

type callerKey struct{}

// CallerOf returns who makes a request. One that passed no gate came through
// the socket, which only the daemon's owner can open.
func CallerOf(ctx context.Context) Caller {
	if caller, ok := ctx.Value(callerKey{}).(Caller); ok {
		return caller
	}
	return Caller{Role: api.Admin, Base: "/", valid: context.Background()}
}

// markedRoles holds the routes whose method does not tell which role they need.
var markedRoles = map[string]api.Role{
	"GET /v1/tokens":     api.Admin,
	"POST /v1/links":     api.View,
	"DELETE /v1/session": api.View,
}

// roleFor returns the role that a route needs, given its pattern. A new route
// is thus guarded without a word: viewers read, and admins do the rest.
func roleFor(method, pattern string) api.Role {
	if role, marked := markedRoles[pattern]; marked {
		return role
	}
	if method == http.MethodGet || method == http.MethodHead {
		return api.View
	}
	return api.Admin
}

const securityScheme = "token"

// documentRoles has each operation in the document name the role that it needs.
func documentRoles(document *huma.OpenAPI) {
	document.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		securityScheme: {Type: "http", Scheme: "bearer", Description: "From `duly token add`. An admin may do all that a viewer may."},
	}
	document.OnAddOperation = append(document.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		op.Security = []map[string][]string{{securityScheme: {string(roleFor(op.Method, op.Method+" "+op.Path))}}}
	})
}

type (
	addTokenRequest struct{ Body api.Token }
	tokenPath       struct {
		Name string `path:"token" doc:"Its name"`
	}
)

func (r routes) addToken(ctx context.Context, in *addTokenRequest) (api.NewToken, error) {
	token, secret, err := r.daemon.Tokens.Add(ctx, in.Body.Name, auth.Role(in.Body.Role))
	return api.NewToken{Token: tokenOf(token), Secret: secret}, err
}

func (r routes) tokens(context.Context, *struct{}) ([]api.Token, error) {
	return each(r.daemon.Tokens.List(), tokenOf), nil
}

func (r routes) revokeToken(ctx context.Context, in *tokenPath) (api.Token, error) {
	revoked, err := r.daemon.Series.RevokeToken(ctx, in.Name)
	token := tokenOf(revoked.Token)
	token.Paused = each(revoked.Paused, seriesOf)
	return token, err
}

func tokenOf(token auth.Token) api.Token {
	return api.Token{Name: token.Name, Role: api.Role(token.Role), Created: spec.TimeOf(token.Created)}
}

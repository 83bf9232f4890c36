package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/auth"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

type (
	addTokenRequest struct{ Body api.Token }
	tokenPath       struct {
		Name string `path:"token" doc:"Its name"`
	}
)

func (r routes) addToken(ctx context.Context, in *addTokenRequest) (api.NewToken, error) {
	token, secret, err := r.daemon.Tokens.Add(ctx, in.Body.Name, in.Body.Role)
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
	return api.Token{Name: token.Name, Role: token.Role, Created: spec.TimeOf(token.Created)}
}

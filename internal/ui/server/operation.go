package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

const (
	bodyReadTimeout = time.Minute
)

// routeRegistry is where routes are registered.
type routeRegistry struct {
	huma.API
	stopped func() error // returns why the daemon has stopped, or nil while it runs
}

// route registers an operation whose answer is the body alone.
func route[In, Out any](registry routeRegistry, method, path, id, summary string, handle func(context.Context, *In) (Out, error)) {
	type answer struct{ Body Out }
	operation := huma.Operation{
		Method:          method,
		Path:            api.Prefix + path,
		OperationID:     id,
		Summary:         summary,
		MaxBodyBytes:    api.MaxBody,
		BodyReadTimeout: bodyReadTimeout,
	}
	huma.Register(registry, operation, func(ctx context.Context, in *In) (*answer, error) {
		if CallerOf(ctx).valid.Err() != nil {
			return nil, huma.Error401Unauthorized("the token or session ended while the request was on its way")
		}
		out, err := handle(ctx, in)
		if _, worded := errors.AsType[huma.StatusError](err); worded {
			return nil, err
		}
		if err != nil {
			if StatusFor(err) == http.StatusInternalServerError {
				// A daemon that stops closes its store, which fails the reads that are under way.
				err = cmp.Or(registry.stopped(), err)
			}
			return nil, huma.NewError(StatusFor(err), err.Error())
		}
		return &answer{out}, nil
	})
}

// StatusFor returns the HTTP status of an error from the daemon or a Reader.
func StatusFor(err error) int {
	if worded, ok := errors.AsType[huma.StatusError](err); ok {
		return worded.GetStatus()
	}
	switch {
	case errors.Is(err, refusal.ErrBadInput):
		return http.StatusUnprocessableEntity
	case errors.Is(err, refusal.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, refusal.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, loop.ErrStopped):
		return http.StatusServiceUnavailable
	case errors.Is(err, context.Canceled): // if anyone still listens, its token was revoked
		return http.StatusUnauthorized
	default:
		return http.StatusInternalServerError
	}
}

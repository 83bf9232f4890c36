package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

const (
	mostStreams = 16 // of one token
	eventPace   = 250 * time.Millisecond
	// longestSilence is short enough to keep a proxy from closing the stream.
	longestSilence = 20 * time.Second
)

func (s *Server) registerEvents(registry routeRegistry) {
	limit := func(ctx huma.Context, next func(huma.Context)) {
		token := CallerOf(ctx.Context()).Token
		if !s.streams.take(token, mostStreams) {
			_ = huma.WriteErr(registry, ctx, http.StatusTooManyRequests, fmt.Sprintf("a token may have %d streams open; close one", mostStreams))
			return
		}
		defer s.streams.give(token)
		next(ctx)
	}
	sse.Register(registry, huma.Operation{
		Method: http.MethodGet, Path: api.Prefix + "/events", OperationID: "follow", Summary: "Hear which jobs and sites change",
		Middlewares: huma.Middlewares{limit},
	}, map[string]any{"change": api.Change{}}, s.events)
}

func (s *Server) events(ctx context.Context, _ *struct{}, send sse.Sender) {
	feed := s.Daemon.Queries.Follow(ctx)
	for err := send.Data(changeOf(query.Changes{})); err == nil; {
		time.Sleep(eventPace)
		quiet, cancel := context.WithTimeout(ctx, longestSilence)
		var changes query.Changes
		changes, err = feed.Next(quiet)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, context.DeadlineExceeded):
			err = send.Comment("nothing new")
		case err == nil:
			err = send.Data(changeOf(changes))
		}
	}
}

func changeOf(changes query.Changes) api.Change {
	return api.Change{
		Jobs:  each(slices.Sorted(maps.Keys(changes.Jobs)), func(id model.JobID) api.JobChange { return api.JobChange{ID: id, State: changes.Jobs[id]} }),
		Sites: listed(slices.Sorted(maps.Keys(changes.Sites))),
	}
}

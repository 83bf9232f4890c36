package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

type fetchRequest struct {
	Attempt int64 `path:"attempt"`
}

func (r routes) registerFetch(registry routeRegistry) {
	route(registry, http.MethodGet, "/jobs/{job}/kept", "list-kept", "List the attempts of a job or task whose files are kept at their sites", r.kept)
	huma.Register(registry, huma.Operation{
		Method: http.MethodPost, Path: api.Prefix + "/attempts/{attempt}/fetch", OperationID: "fetch",
		Summary: "Get the kept files of an attempt, as a tar archive",
		Responses: map[string]*huma.Response{"200": {
			Description: "The archive. If the copy fails midway, the connection is cut",
			Content:     map[string]*huma.MediaType{api.TarType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
		}},
	}, r.fetch)
}

func (r routes) kept(ctx context.Context, in *JobPath) (api.KeptList, error) {
	list, err := r.daemon.Queries.Kept(ctx, in.ref)
	return api.KeptList{Attempts: each(list.Attempts, keptAttemptOf), Pending: list.Pending}, err
}

func keptAttemptOf(kept query.KeptAttempt) api.KeptAttempt {
	folder := kept.Folder
	return api.KeptAttempt{
		Attempt: attemptOf(kept.Attempt), Files: folder.Usage.Files, Bytes: folder.Usage.Bytes,
		Until: spec.TimeOf(model.Time(folder.Until().UnixMilli())), Trouble: orNull(folder.Trouble),
	}
}

// fetch is a POST, and so for admins: a task's files may hold more than its logs show.
func (r routes) fetch(ctx context.Context, in *fetchRequest) (*huma.StreamResponse, error) {
	writeTar, err := r.daemon.Queries.Fetch(ctx, model.AttemptID(in.Attempt))
	if err != nil {
		return nil, huma.NewError(StatusFor(err), err.Error())
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		answer.SetHeader("Content-Type", api.TarType)
		if writeTar(answer.BodyWriter()) != nil {
			panic(http.ErrAbortHandler) // this cuts the connection, so that nobody takes a part for the whole
		}
	}}, nil
}

package api

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// KeptList is the files that a job's attempts wrote at their sites, and that did not come home.
type KeptList struct {
	Attempts []KeptAttempt `json:"attempts" doc:"By task, and then oldest first"`
	Pending  bool          `json:"pending" doc:"Some attempts have ended whose files are not listed yet. Ask again"`
}

// KeptAttempt is an attempt, and how much it has left.
type KeptAttempt struct {
	Attempt
	Files   int         `json:"files"`
	Bytes   model.Bytes `json:"bytes"`
	Until   Time        `json:"kept_until" doc:"They go sooner through gc, or when the site keeps too much"`
	Trouble *string     `json:"trouble" doc:"Why they could not be kept after all"`
}

type fetchRequest struct {
	Attempt int64 `path:"attempt"`
}

const tarType = "application/x-tar"

func (r routes) registerFetch(api huma.API) {
	route(api, http.MethodGet, "/jobs/{job}/kept", "list-kept", "List the attempts of a job or task whose files are kept at their sites", r.kept)
	huma.Register(api, huma.Operation{
		Method: http.MethodPost, Path: prefix + "/attempts/{attempt}/fetch", OperationID: "fetch",
		Summary: "Get the kept files of an attempt, as a tar archive",
		Responses: map[string]*huma.Response{"200": {
			Description: "The archive. If the copy fails midway, the connection is cut",
			Content:     map[string]*huma.MediaType{tarType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
		}},
	}, r.fetch)
}

func (r routes) kept(ctx context.Context, in *JobPath) (KeptList, error) {
	list, err := r.daemon.Kept(ctx, in.ref)
	return KeptList{Attempts: each(list.Attempts, keptAttemptOf), Pending: list.Pending}, err
}

func keptAttemptOf(kept daemon.KeptAttempt) KeptAttempt {
	folder := kept.Folder
	return KeptAttempt{
		Attempt: attemptOf(kept.Attempt), Files: folder.Usage.Files, Bytes: folder.Usage.Bytes,
		Until: timeOf(model.Time(folder.Until().UnixMilli())), Trouble: orNull(folder.Trouble),
	}
}

// fetch is a POST, and so for admins: a task's files may hold more than its logs show.
func (r routes) fetch(ctx context.Context, in *fetchRequest) (*huma.StreamResponse, error) {
	writeTar, err := r.daemon.Fetch(ctx, model.AttemptID(in.Attempt))
	if err != nil {
		return nil, huma.NewError(StatusFor(err), err.Error())
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		answer.SetHeader("Content-Type", tarType)
		if writeTar(answer.BodyWriter()) != nil {
			panic(http.ErrAbortHandler) // this cuts the connection, so that nobody takes a part for the whole
		}
	}}, nil
}

// Kept lists the attempts of a job or task whose files are kept.
func (c *Client) Kept(ctx context.Context, ref spec.Ref) (KeptList, error) {
	return get[KeptList](ctx, c, jobPath(ref)+"/kept")
}

// Fetch returns the kept files of an attempt as a tar archive, which the caller closes.
func (c *Client) Fetch(ctx context.Context, id model.AttemptID) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodPost, path: fmt.Sprintf("/attempts/%d/fetch", id)}, nil)
}

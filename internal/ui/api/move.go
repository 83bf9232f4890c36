package api

import (
	"context"
	"net/http"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Destination is where to move a job or task.
type Destination struct {
	To model.SiteName `json:"to" minLength:"1"`
}

// Migration is a job, and what has come of moving it or one of its tasks.
type Migration struct {
	Job
	Move Move `json:"move"`
}

// Move is what has come of a move.
type Move struct {
	Destination
	Waiting int       `json:"waiting" doc:"Tasks that were not running, and will start at the new site"`
	Left    []Attempt `json:"left" doc:"Those that saved and stopped"`
	Stayed  []Attempt `json:"stayed" doc:"Those that did not: they run on where they were, or have ended in another way"`
}

type moveRequest struct {
	JobPath
	Body Destination
}

func (r routes) move(ctx context.Context, in *moveRequest) (Migration, error) {
	m, err := r.daemon.Move(ctx, in.ref, in.Body.To)
	return Migration{jobOf(m.Job, now()), Move{in.Body, m.Waiting, each(m.Left, attemptOf), each(m.Stayed, attemptOf)}}, err
}

// Move sends a job or task to a site, and returns once what ran elsewhere has saved and stopped, or has failed to.
func (c *Client) Move(ctx context.Context, ref spec.Ref, to model.SiteName) (Migration, error) {
	return changeJob[Migration](ctx, c, ref, request{method: http.MethodPost, path: "/move", body: Destination{to}})
}

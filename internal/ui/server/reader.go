package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// Reader gives the dashboard, which lives in the daemon's process, the API's
// answers with no trip through JSON. It changes nothing.
type Reader struct{ routes routes }

// ReaderOf returns the Reader of d.
func ReaderOf(d *daemon.Daemon) Reader { return Reader{routes{daemon: d}} }

// Why explains a job.
func (r Reader) Why(ctx context.Context, ref spec.Ref) (api.Explanation, error) {
	return r.routes.why(ctx, &JobPath{ref: ref})
}

// Score scores all jobs.
func (r Reader) Score(ctx context.Context) (api.Score, error) { return r.routes.score(ctx, nil) }

// Quote returns the verdict that a submission would get, and the sites that it could not use.
func (r Reader) Quote(ctx context.Context, s spec.Job) (api.Job, []model.Exclusion, error) {
	s.DryRun = true
	receipt, err := r.routes.submit(ctx, &submitRequest{Body: s})
	return receipt.Job, receipt.LeftOut, err
}

// JobsOf converts the daemon's jobs.
func JobsOf(jobs []query.Job) []api.Job { return jobsOf(jobs, now()) }

// AttemptsOf converts the daemon's attempts.
func AttemptsOf(attempts []query.Attempt) []api.Attempt { return each(attempts, attemptOf) }

// FailuresOf converts the daemon's groups of failures.
func FailuresOf(groups []query.FailureGroup) []api.FailureGroup { return each(groups, failureGroupOf) }

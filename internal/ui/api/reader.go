package api

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Reader gives the dashboard, which lives in the daemon's process, the API's
// answers with no trip through JSON. It changes nothing.
type Reader struct{ routes routes }

// ReaderOf returns the Reader of d.
func ReaderOf(d *daemon.Daemon) Reader { return Reader{routes{daemon: d}} }

// Why explains a job.
func (r Reader) Why(ctx context.Context, ref spec.Ref) (Explanation, error) {
	return r.routes.why(ctx, &JobPath{ref: ref})
}

// Score scores all jobs.
func (r Reader) Score(ctx context.Context) (Score, error) { return r.routes.score(ctx, nil) }

// Quote returns the verdict that a submission would get, and the sites that it could not use.
func (r Reader) Quote(ctx context.Context, s Submission) (Job, []model.Exclusion, error) {
	s.DryRun = true
	receipt, err := r.routes.submit(ctx, &submitRequest{Body: s})
	return receipt.Job, receipt.LeftOut, err
}

// JobsOf converts the daemon's jobs.
func JobsOf(jobs []daemon.Job) []Job { return jobsOf(jobs, now()) }

// AttemptsOf converts the daemon's attempts.
func AttemptsOf(attempts []daemon.Attempt) []Attempt { return each(attempts, attemptOf) }

// FailuresOf converts the daemon's groups of failures.
func FailuresOf(groups []daemon.FailureGroup) []FailureGroup { return each(groups, failureGroupOf) }

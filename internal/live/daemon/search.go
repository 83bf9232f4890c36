package daemon

import (
	"context"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Page is a part of a long list.
type Page = store.Page

// MatchUnfinished returns the unfinished jobs that have each word as their id or
// state, or within their name or command. Steps are left to their pipelines.
func (d *Daemon) MatchUnfinished(ctx context.Context, words []string) ([]Job, error) {
	ids, err := d.store.MatchUnfinished(ctx, words)
	if err != nil {
		return nil, d.storeError(err)
	}
	return d.views(ctx, func() []model.JobID {
		return slices.DeleteFunc(ids, func(id model.JobID) bool { return d.core.Job(id) == nil })
	})
}

// MatchEnded is MatchUnfinished for the jobs that are over, newest first.
func (d *Daemon) MatchEnded(ctx context.Context, words []string, page Page) (JobList, error) {
	stored, total, err := d.store.MatchEnded(ctx, words, page)
	if err != nil {
		return JobList{}, d.storeError(err)
	}
	return d.listOf(ctx, stored, total)
}

// AttemptPage lists a job's attempts, the open ones first and then the newest.
// An outcome that is not empty picks among them.
func (d *Daemon) AttemptPage(ctx context.Context, id model.JobID, outcome model.Outcome, page Page) (AttemptList, error) {
	job, sweep, err := d.findSweep(ctx, spec.Ref{ID: id})
	if err != nil {
		return AttemptList{}, err
	}
	stored, total, err := d.store.AttemptPage(ctx, id, outcome, page)
	if err != nil {
		return AttemptList{}, d.storeError(err)
	}
	attempts, err := d.attemptViews(ctx, job, sweep, stored)
	return AttemptList{Attempts: attempts, Total: total}, err
}

package query

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Notices returns the notices about a job, oldest first.
func (q *Queries) Notices(ctx context.Context, ref spec.Ref) ([]store.OutboxEntry, error) {
	job, err := Find(ctx, q.Store, ref)
	if err != nil {
		return nil, err
	}
	return q.Store.Notices(ctx, job.ID)
}

package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// FirstOrder returns when a job's first attempt was ordered.
func (s *Store) FirstOrder(ctx context.Context, job model.JobID) (model.Time, error) {
	return one(ctx, s.db, scanValue[model.Time], "SELECT placed FROM attempts INDEXED BY attempts_by_job WHERE job = ? ORDER BY id LIMIT 1", job)
}

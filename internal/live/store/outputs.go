package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// FirstOrder returns when a job's first attempt was ordered.
func (s *Store) FirstOrder(ctx context.Context, job model.JobID) (model.Time, error) {
	return one(ctx, s.db, scanValue[model.Time], "SELECT placed FROM attempts INDEXED BY attempts_by_job WHERE job = ? ORDER BY id LIMIT 1", job)
}

// JobRun is the time from a job's first order to the end of its last attempt.
type JobRun struct{ Ordered, Finished model.Time }

// EarlierRuns returns the last runs of a job's command in its folder. Each attempt may ask, so it looks only at recent jobs.
func (s *Store) EarlierRuns(ctx context.Context, job model.JobID) ([]JobRun, error) {
	scan := func(row scanner) (run JobRun, err error) {
		err = row.Scan(&run.Ordered, &run.Finished)
		return run, err
	}
	return all(ctx, s.db, scan, `
		SELECT (SELECT placed FROM attempts INDEXED BY attempts_by_job WHERE job = jobs.id ORDER BY id LIMIT 1) AS ordered, finished
		FROM (SELECT job, command, dir FROM submissions WHERE job < ?1 ORDER BY job DESC LIMIT 1000) AS earlier
		JOIN jobs ON id = earlier.job
		WHERE (command, dir) = (SELECT command, dir FROM submissions WHERE job = ?1)
		AND state NOT IN ('waiting', 'running') AND ordered IS NOT NULL
		ORDER BY id DESC LIMIT 20`, job)
}

package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A pipeline's steps have the ids that follow its own.

// withSteps selects the id of the job that is a query's first parameter, and those of its steps if it has any.
const withSteps = "(SELECT id FROM jobs WHERE id BETWEEN ?1 AND ?1 + (SELECT ifnull(spec ->> 'steps', 0) FROM jobs WHERE id = ?1))"

// Steps returns a pipeline's first steps, in order. A limit of 0 returns all.
func (s *Store) Steps(ctx context.Context, pipeline *model.Job, limit int) ([]Job, error) {
	return all(ctx, s.db, scanJob, selectJobs+"WHERE id > ?1 AND id <= ?1 + ?2 ORDER BY id LIMIT ?3", pipeline.ID, pipeline.Steps, sqlLimit(limit))
}

// StepVars returns the variables that a step's job file gave it.
func (s *Store) StepVars(ctx context.Context, step model.JobID) ([]string, error) {
	packed, err := one(ctx, s.db, scanValue[string], "SELECT ifnull((SELECT vars FROM step_vars WHERE job = ?), '')", step)
	return unpackPaths(packed), err
}

package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Remark is a message with which some tasks succeeded.
type Remark struct {
	Message string
	Count   int // how many tasks did
	Job     model.JobID
	Task    model.TaskNumber // the first of them
}

// Remarks returns the commonest remarks of a job or of its steps, or all if
// limit is 0, and how many tasks have any. A task above 0 keeps it to that one.
func (s *Store) Remarks(ctx context.Context, job model.JobID, task model.TaskNumber, limit int) (remarks []Remark, total int, err error) {
	scan := func(row scanner) (r Remark, err error) {
		var first model.AttemptID
		err = row.Scan(&r.Message, &r.Count, &total, &first, &r.Job, &r.Task)
		return r, err
	}
	// SQLite takes job and task from the row that has the least id.
	remarks, err = all(ctx, s.db, scan, `SELECT message, count(*), sum(count(*)) OVER (), min(id), job, task
		FROM attempts INDEXED BY attempts_by_job WHERE job IN `+withSteps+` AND ?2 IN (0, task) AND outcome = 'done' AND message <> ''
		GROUP BY message ORDER BY 2 DESC, 4 LIMIT ?3`, job, task, sqlLimit(limit))
	return remarks, total, err
}

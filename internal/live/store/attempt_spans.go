package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// AttemptSpan is when an attempt ran, and what came of it. Times that have not come are model.Never.
type AttemptSpan struct {
	Start, End model.Time
	Outcome    model.Outcome
	Message    string
}

// AttemptSpans calls visit for each of a job's attempts in order of start, and keeps none in memory.
func (s *Store) AttemptSpans(ctx context.Context, job model.JobID, visit func(AttemptSpan)) error {
	_, err := all(ctx, s.db, func(row scanner) (_ struct{}, err error) {
		var span AttemptSpan
		err = row.Scan(&span.Start, &span.End, &span.Outcome, &span.Message)
		if err == nil {
			visit(span)
		}
		return struct{}{}, err
	}, "SELECT started, ended, outcome, message FROM attempts WHERE job IN "+withSteps+" AND outcome <> 'ordered' ORDER BY started", job)
	return err
}

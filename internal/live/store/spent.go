package store

import (
	"context"
	"time"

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
		var stint AttemptSpan
		if err = row.Scan(&stint.Start, &stint.End, &stint.Outcome, &stint.Message); err == nil {
			visit(stint)
		}
		return struct{}{}, err
	}, "SELECT started, ended, outcome, message FROM attempts WHERE job IN "+withSteps+" AND outcome <> 'ordered' ORDER BY started", job)
	return err
}

// SpentByNow returns a bound on the ids of workers and attempts that any store
// has given out so far. It is the time in microseconds, which grows faster than they do.
//
// A worker's id names its spool, and so ties each result there to one store. Every
// daemon numbers its new workers from this bound. So no store finds under one of its ids
// the spool of another store, or one that it made itself before it was put back from a copy.
func SpentByNow() LastIDs {
	now := time.Now().UnixMicro()
	return LastIDs{Attempt: model.AttemptID(now), Worker: model.WorkerID(now)}
}

package query

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// LogChunk is a piece of an attempt's output.
type LogChunk struct {
	Data []byte
	Next int64 // the offset to read from next
	Done bool  // the attempt has ended, and nothing follows Data

	Trouble string // why a running attempt's site cannot be read just now, if it cannot
}

// removedNote takes the place of a stderr that gc has removed.
const removedNote = "[duly: gc has removed this attempt's logs]\n"

// ReadLog reads the next piece of an attempt's output, whether it is running or has
// ended. Offset is 0 or an earlier chunk's Next. It does not wait for more.
func (q *Queries) ReadLog(ctx context.Context, id model.AttemptID, stream spool.Stream, offset int64) (LogChunk, error) {
	if !slices.Contains(spool.Streams(), stream) || offset < 0 {
		return LogChunk{}, refusal.BadInput("a log is read from %s or %s, at an offset of 0 or more", spool.Stdout, spool.Stderr)
	}
	// The outcome is read first, so that a log found empty after an end is truly finished.
	attempt, err := q.Store.Attempt(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return LogChunk{}, refusal.NotFound("there is no attempt %d", id)
	}
	if err != nil {
		return LogChunk{}, err
	}
	data, next, err := q.Link.ReadLog(ctx, attempt.Job, id, stream, offset)
	if err != nil && ctx.Err() == nil && !attempt.Outcome.Ended() {
		return LogChunk{Next: offset, Trouble: err.Error()}, nil
	}
	if err != nil {
		return LogChunk{}, err
	}
	if len(data) == 0 && offset == 0 && stream == spool.Stderr {
		removed, err := q.Store.LogRemoved(ctx, attempt)
		if err != nil {
			return LogChunk{}, err
		}
		if removed {
			return LogChunk{Data: []byte(removedNote), Next: int64(len(removedNote))}, nil
		}
	}
	return LogChunk{Data: data, Next: next, Done: len(data) == 0 && attempt.Outcome.Ended()}, nil
}

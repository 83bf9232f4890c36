package query

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/store"
)

// Past is what happened in a window of time.
type Past struct {
	Runs      []store.PastRun
	Outages   []store.Outage
	Truncated bool // there are more runs, and the earliest are left out
}

// mostPastRuns bounds the memory and the time that drawing the past takes, at the price of its earliest part.
const mostPastRuns = 20_000

// Past returns the ended attempts and the outages in a window.
func (q *Queries) Past(ctx context.Context, w store.Window) (Past, error) {
	runs, err := q.Store.PastRuns(ctx, w, mostPastRuns)
	if err != nil {
		return Past{}, err
	}
	outages, err := q.Store.Outages(ctx, w)
	return Past{Runs: runs, Outages: outages, Truncated: len(runs) == mostPastRuns}, err
}

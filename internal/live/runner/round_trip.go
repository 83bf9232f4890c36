package runner

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// roundTrips estimates the time from an attempt's end until the daemon answers.
// The median keeps a daemon that was away from counting.
type roundTrips struct {
	recent   []model.Duration
	reported model.Duration
}

const (
	fewestTrips = 3
	mostTrips   = 15
)

// add takes in a sample, and returns the estimate if it has changed by more than a third.
func (t *roundTrips) add(sample model.Duration) (takes model.Duration, news bool) {
	t.recent = append(t.recent[max(0, len(t.recent)+1-mostTrips):], max(sample, model.Millisecond))
	takes = slices.Sorted(slices.Values(t.recent))[(len(t.recent)-1)/2]
	if len(t.recent) < fewestTrips || 3*max(takes-t.reported, t.reported-takes) <= t.reported {
		return 0, false
	}
	t.reported = takes
	return takes, true
}

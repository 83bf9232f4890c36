package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Change names what has changed since the event before. The first of a stream
// is empty: whatever is read after it is kept up to date by those that follow.
type Change struct {
	Jobs  []JobChange      `json:"jobs"`
	Sites []model.SiteName `json:"sites"`
}

// JobChange is a job that has changed, or one of whose tasks has.
type JobChange struct {
	ID    model.JobID    `json:"id"`
	State model.JobState `json:"state" enum:"waiting,running,done,failed,cancelled,dropped"`
}

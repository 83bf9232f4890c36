package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// KeptList is the files that a job's attempts wrote at their sites, and that did not come home.
type KeptList struct {
	Attempts []KeptAttempt `json:"attempts" doc:"By task, and then oldest first"`
	Pending  bool          `json:"pending" doc:"Some attempts have ended whose files are not listed yet. Ask again"`
}

// KeptAttempt is an attempt, and how much it has left.
type KeptAttempt struct {
	Attempt
	Files   int         `json:"files"`
	Bytes   model.Bytes `json:"bytes"`
	Until   spec.Time   `json:"kept_until" doc:"They go sooner through gc, or when the site keeps too much"`
	Trouble *string     `json:"trouble" doc:"Why they could not be kept after all"`
}

// TarType is the media type of the files that a fetch returns.
const TarType = "application/x-tar"

package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Drill is how far a task got in saving, stopping and resuming.
type Drill struct {
	Job     model.JobID      `json:"job"`
	Task    model.TaskNumber `json:"task"`
	Passed  bool             `json:"passed" doc:"It resumed, and has saved again or is done"`
	Trouble *string          `json:"trouble" doc:"What went wrong"`
	From    model.SiteName   `json:"from"`
	To      *model.SiteName  `json:"to" doc:"Where it started again, if it has"`
	Save    *Save            `json:"save" doc:"The checkpoint that it stopped after"`
	Away    *float64         `json:"seconds" doc:"From that save until it started again, by the sites' clocks"`
}

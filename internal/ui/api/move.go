package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Destination is where to move a job or task.
type Destination struct {
	To model.SiteName `json:"to" minLength:"1"`
}

// Migration is a job, and what has come of moving it or one of its tasks.
type Migration struct {
	Job
	Move Move `json:"move"`
}

// Move is what has come of a move.
type Move struct {
	Destination
	Waiting int       `json:"waiting" doc:"Tasks that were not running, and will start at the new site"`
	Left    []Attempt `json:"left" doc:"Those that saved and stopped"`
	Stayed  []Attempt `json:"stayed" doc:"Those that did not: they run on where they were, or have ended in another way"`
}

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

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

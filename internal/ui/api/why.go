package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Explanation says how a job stands, how it came to, and what would help.
type Explanation struct {
	Job      Job       `json:"job"`
	Waits    *Wait     `json:"waits" doc:"Null if none of its tasks waits"`
	Sites    []Site    `json:"sites" doc:"Those that it might use, but that take no work or are in trouble"`
	Spent    Spent     `json:"spent"`
	Unsaved  []Attempt `json:"unsaved" doc:"Some attempts whose last try at a checkpoint failed"`
	Remedies []Remedy  `json:"remedies"`
}

// Wait is why a job's next task has not started.
type Wait struct {
	Cause  model.Cause     `json:"cause" example:"occupied"`
	Reason string          `json:"reason" doc:"The cause in words"`
	Job    *model.JobID    `json:"job" doc:"The other job, if the cause names one"`
	Site   *model.SiteName `json:"site"`
	Until  spec.Time       `json:"until" doc:"When that task is booked to start"`
}

// Spent divides the time from a job's submission to its end, or to now.
type Spent struct {
	Window   float64 `json:"window_seconds" doc:"It was not allowed to start yet"`
	Queued   float64 `json:"queued_seconds" doc:"Nothing of it ran"`
	Running  float64 `json:"running_seconds" doc:"An attempt ran that was neither lost nor failed"`
	Faults   Waste   `json:"faults" doc:"Attempts lost by a site's fault"`
	Failures Waste   `json:"failures" doc:"Attempts that failed by their own"`
}

// Waste is the attempts that came to nothing in one way.
type Waste struct {
	Alone    float64 `json:"seconds" doc:"The part of the job's time in which only such attempts ran"`
	Attempts int     `json:"attempts"`
	Ran      float64 `json:"attempt_seconds" doc:"Their run times, added up"`
	Last     *string `json:"last" doc:"What ended the newest, if that is more than an exit code"`
}

// Remedy is a command that would help.
type Remedy struct {
	Command string   `json:"command" example:"duly set 7 --by 2h"`
	Does    string   `json:"does"`
	Chance  *float64 `json:"chance" doc:"Of being on time after it. Null where that cannot be known beforehand"`
}

package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Skipped is what only_new took out of a sweep. If that was all, the job is done, with no id and no tasks.
type Skipped struct {
	Done    int           `json:"done" doc:"Tasks that were done under the name before"`
	Pending int           `json:"pending" doc:"Tasks that an unfinished job of the name has yet to do"`
	LeftTo  []model.JobID `json:"left_to" doc:"Those jobs"`
}

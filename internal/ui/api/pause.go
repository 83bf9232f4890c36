package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Pause says for whom an attempt is paused, and until when.
type Pause struct {
	For   *model.JobID `json:"for" doc:"The job that it gives way to. Null if it was paused by hand"`
	Since spec.Time    `json:"since"`
	Until spec.Time    `json:"until" doc:"When it is expected to go on. Null if that is not known"`
}

// JobPause says how a job is paused. Of several paused tasks, it describes the one that is expected to go on last.
type JobPause struct {
	ByHand bool `json:"by_hand" doc:"It starts no task and does no work until it is resumed"`
	Tasks  int  `json:"tasks" doc:"How many of its running tasks are paused"`
	Pause
}

package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// PastJob is a job as the simulator needs it: what was asked for, and how long it took.
type PastJob struct {
	ID             model.JobID   `json:"id"`
	Kind           string        `json:"kind" doc:"Its name, else its command"`
	User           string        `json:"user"`
	Submitted      spec.Time     `json:"submitted"`
	NotBefore      spec.Time     `json:"not_before"`
	Deadline       spec.Time     `json:"deadline"`
	After          []model.JobID `json:"after"`
	Estimate       *float64      `json:"estimate" doc:"Seconds; the middle of a range"`
	CheckpointCost *float64      `json:"checkpoint_cost" doc:"Seconds; null unless it can checkpoint"`
	CPUs           int           `json:"cpus"`
	Memory         model.Bytes   `json:"memory"`
	GPUs           int           `json:"gpus"`
	InputBytes     model.Bytes   `json:"input_bytes"`
	OutputBytes    model.Bytes   `json:"output_bytes"`
	Backups        bool          `json:"backups"`
	Total          int           `json:"total" doc:"Its tasks in all"`
	Tasks          []PastTask    `json:"tasks" doc:"Those that ran to their own end, done or failed"`
}

// PastTask is a task whose run time is known.
type PastTask struct {
	Task    model.TaskNumber `json:"task"`
	Runtime float64          `json:"runtime" doc:"Seconds at speed 1"`
}

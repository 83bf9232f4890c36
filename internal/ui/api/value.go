package api

import "github.com/duly-scheduler/duly/internal/sched/model"

// Resources is what a site offers or a task needs.
type Resources struct {
	CPUs   int          `json:"cpus"`
	Memory *model.Bytes `json:"memory_bytes" doc:"Null if none is asked for, or there is no limit"`
	GPUs   int          `json:"gpus"`
}

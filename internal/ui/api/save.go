package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Save is a checkpoint that is safe off its site.
type Save struct {
	Number    int            `json:"number" doc:"Which of its attempt's saves it is, from 1"`
	At        spec.Time      `json:"at"`
	Signalled *model.Process `json:"signalled" doc:"Null if it came unasked"`
	Took      *float64       `json:"seconds" doc:"From that signal until it was complete"`
	Copied    float64        `json:"copy_seconds" doc:"How long it then took to bring off the site"`
	Size      model.Bytes    `json:"size_bytes"`
}

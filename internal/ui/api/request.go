package api

import (
	"github.com/duly-scheduler/duly/internal/spec"
)

// Amendment changes an unfinished job. What is left out stays as it is.
type Amendment struct {
	Deadline   spec.Time      `json:"deadline,omitzero" required:"false"`
	NoDeadline bool           `json:"no_deadline,omitempty" doc:"Remove the deadline"`
	NotBefore  spec.Time      `json:"not_before,omitzero" required:"false"`
	Takes      *spec.Estimate `json:"takes,omitempty"`
}

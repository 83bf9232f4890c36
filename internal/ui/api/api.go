// Package api holds the types that travel over the daemon's HTTP interface.
// Package server answers with them, and package client asks with them.
//
// A value that is not known is null. A failed request is answered with an RFC
// 9457 problem, whose status is 4xx if the request is to blame and changed nothing.
package api

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// Prefix begins the path of every versioned route.
	Prefix = "/v1"
	// StoreHeader names the daemon's store in every answer. A request that has it is for that store alone.
	StoreHeader = "Duly-Store"
	// MaxBody is the most bytes that a request may have. It leaves room for the largest --each file, which grows as JSON.
	MaxBody = 256 << 20
)

// Resources is what a site offers or a task needs.
type Resources struct {
	CPUs   int          `json:"cpus"`
	Memory *model.Bytes `json:"memory_bytes" doc:"Null if none is asked for, or there is no limit"`
	GPUs   int          `json:"gpus"`
}

// Health is the answer of a daemon that schedules.
type Health struct {
	Status string `json:"status" enum:"ok"`
}

// Change names what has changed since the event before. The first of a stream
// is empty: whatever is read after it is kept up to date by those that follow.
type Change struct {
	Jobs  []JobChange      `json:"jobs"`
	Sites []model.SiteName `json:"sites"`
}

// JobChange is a job that has changed, or one of whose tasks has.
type JobChange struct {
	ID    model.JobID    `json:"id"`
	State model.JobState `json:"state" enum:"waiting,running,done,failed,cancelled,dropped"`
}

// Load returns the resources as a vector. Memory that is not given counts as none.
func (r Resources) Load() model.Load {
	resources := model.Resources{CPUs: r.CPUs, GPUs: r.GPUs}
	if r.Memory != nil {
		resources.Memory = *r.Memory
	}
	return resources.Load()
}

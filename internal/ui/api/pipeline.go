package api

import (
	"context"
	"fmt"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Step is one job of a pipeline. The deadline, the late rule, the terms of the
// promise, the key, the environment and notices are the pipeline's.
type Step struct {
	Job   Submission `json:"job" doc:"Its name is the step's own, such as fetch"`
	After []int      `json:"after,omitempty" doc:"The earlier steps that must be done first, counted from 0. Their outputs become its inputs"`
	Vars  []string   `json:"vars,omitempty" doc:"NAME=VALUE, or a NAME in the pipeline's env. They are stored, and reach every site"`
	Place string     `json:"place,omitempty" doc:"Where it was written, for errors" example:"nightly.toml, line 12"`
}

func (s Step) forDaemon() daemon.Step {
	return daemon.Step{Submission: s.Job.forDaemon(), After: s.After, Vars: s.Vars, Place: s.Place}
}

// Steps lists a pipeline's steps; all of them if limit is 0.
func (c *Client) Steps(ctx context.Context, ref spec.Ref, limit int) (JobList, error) {
	return get[JobList](ctx, c, fmt.Sprintf("%s/steps?limit=%d", jobPath(ref), limit))
}

func (r routes) steps(ctx context.Context, in *partsRequest) (JobList, error) {
	list, err := r.daemon.Steps(ctx, in.ref, in.Limit)
	return JobList{Jobs: jobsOf(list.Jobs, now()), Total: list.Total}, err
}

package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

type historyRequest struct {
	After int64 `query:"after" minimum:"0" doc:"The last id of the page before. The page after the last is empty"`
}

func (r routes) history(ctx context.Context, in *historyRequest) ([]api.PastJob, error) {
	page, err := r.daemon.Queries.History(ctx, model.JobID(in.After))
	return each(page, pastJobOf), err
}

func pastJobOf(job query.PastJob) api.PastJob {
	spec := &job.Spec
	past := api.PastJob{
		ID: job.ID, Kind: string(spec.Kind), User: spec.User, After: listed(spec.After),
		Submitted: api.TimeOf(job.Submitted), NotBefore: api.TimeOf(spec.NotBefore), Deadline: api.TimeOf(spec.Deadline),
		Estimate: orNull(((spec.Takes.Low + spec.Takes.High) / 2).Seconds()),
		CPUs:     spec.Needs.CPUs, Memory: spec.Needs.Memory, GPUs: spec.Needs.GPUs,
		InputBytes: spec.InputBytes, OutputBytes: spec.OutputBytes, Backups: spec.Backups, Total: spec.Tasks,
		Tasks: each(job.Tasks, func(t query.PastTask) api.PastTask {
			return api.PastTask{Task: t.Number, Runtime: t.Runtime.Seconds()}
		}),
	}
	if spec.Checkpoints {
		past.CheckpointCost = new(spec.CheckpointCost.Seconds())
	}
	return past
}

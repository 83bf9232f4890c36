package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func (r routes) pauseJob(ctx context.Context, in *JobPath) (api.Job, error) {
	return asOfNow(r.daemon.PauseJob(ctx, in.ref))
}

func (r routes) resumeJob(ctx context.Context, in *JobPath) (api.Job, error) {
	return asOfNow(r.daemon.ResumeJob(ctx, in.ref))
}

func pauseOf(pause *model.Pause) *api.Pause {
	if pause == nil {
		return nil
	}
	return &api.Pause{For: orNull(pause.For), Since: spec.TimeOf(pause.Since), Until: spec.TimeOf(pause.Until)}
}

func jobPauseOf(pause query.JobPause) *api.JobPause {
	switch {
	case pause.Last != nil:
		return &api.JobPause{ByHand: pause.ByHand, Tasks: pause.Tasks, Pause: *pauseOf(pause.Last)}
	case pause.ByHand:
		return &api.JobPause{ByHand: true}
	default:
		return nil
	}
}

// pausedSeconds adds up an attempt's pauses, with the one that goes on now.
func pausedSeconds(attempt query.Attempt) float64 {
	total := attempt.PausedFor
	if attempt.Pause != nil {
		total += max(now().Sub(attempt.Pause.Since), 0)
	}
	return total.Seconds()
}

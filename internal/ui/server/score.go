package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func (r routes) score(ctx context.Context, _ *struct{}) (api.Score, error) {
	score, err := r.daemon.Queries.Score(ctx)
	return api.Score{
		Promised: fatesOf(score.Promised), Unpromised: fatesOf(score.Unpromised), NoDeadline: score.NoDeadline, Moved: score.Moved,
		SafeBy: fatesOf(score.SafeBy), Padding: orNull(score.Padding),
	}, err
}

func fatesOf(f query.Tally) api.Fates {
	judged := f.Met + f.Missed
	fates := api.Fates{Jobs: judged + f.Open + f.Failed + f.Cancelled, Met: f.Met, Missed: f.Missed, Open: f.Open, Failed: f.Failed, Cancelled: f.Cancelled}
	if judged > 0 {
		share := api.Share{Seen: float64(f.Met) / float64(judged)}
		share.Low, share.High = forecast.Wilson(share.Seen, judged)
		fates.Share = &share
	}
	return fates
}

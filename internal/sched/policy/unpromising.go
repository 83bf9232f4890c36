package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// unpromising is the admission of planners that take every job and forecast nothing.
type unpromising struct{}

func (u unpromising) Quote(job *model.Job) (model.Verdict, func()) {
	return model.Verdict{Outlook: u.Outlook(job)}, nil
}

func (unpromising) Outlook(*model.Job) model.Outlook {
	out := model.NoOutlook()
	out.Reason.Cause = model.NoPromises
	return out
}

// withMeans returns the papers' predictor's memory, and the observers that keep it. They
// keep the default policy's history too, so that none is missing after a change of policy.
func withMeans(env *Env) (*forecast.Means, []Observer) {
	means := forecast.NewMeans(env.Memory)
	return means, []Observer{means, forecast.NewHistory(env.Memory)}
}

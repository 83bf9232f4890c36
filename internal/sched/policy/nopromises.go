package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// NoPromises is embedded by planners that take every job and forecast nothing.
type NoPromises struct{}

// Quote takes the job without a promise.
func (u NoPromises) Quote(job *model.Job) (model.Verdict, func()) {
	return model.Verdict{Outlook: u.Outlook(job)}, nil
}

// Outlook says that there is no forecast.
func (NoPromises) Outlook(*model.Job) model.Outlook {
	out := model.NoOutlook()
	out.Reason.Cause = model.NoPromises
	return out
}

package server

import (
	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func preferenceOf(job *model.JobSpec) spec.Preference {
	if job.PreferCost {
		return spec.PreferCost
	}
	return spec.PreferSpeed
}

func amendmentOf(a api.Amendment) daemon.Amendment {
	amendment := daemon.Amendment{
		Deadline:  orNull(a.Deadline.Model()),
		NotBefore: orNull(a.NotBefore.Model()),
		Takes:     orNull(a.Takes.Model()),
	}
	if a.NoDeadline {
		amendment.Deadline = new(model.Never)
	}
	return amendment
}

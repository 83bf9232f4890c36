package server

import (
	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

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

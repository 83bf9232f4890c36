package server

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

type collectRequest struct{ Body api.Collection }

func (r routes) collect(ctx context.Context, in *collectRequest) (api.Collected, error) {
	asked := gc.Request{Only: each(in.Body.Only, func(kind string) gc.Kind { return gc.Kind(kind) }), DryRun: in.Body.DryRun}
	if age := in.Body.OlderThan; age != nil {
		asked.OlderThan = new(model.Seconds(*age))
	}
	c, err := r.daemon.GC.Collect(ctx, asked)
	return api.Collected{
		DryRun:    asked.DryRun,
		OlderThan: api.Ages{Jobs: ageOf(c.Ages.Jobs), Logs: ageOf(c.Ages.Logs), Checkpoints: ageOf(c.Ages.Checkpoints), Remote: ageOf(c.Ages.Remote)},
		Jobs:      c.Jobs, Tasks: c.Tasks, Needed: c.Needed,
		Logs: haulOf(c.Logs), Checkpoints: haulOf(c.Checkpoints), Sites: each(c.Sites, sweptSiteOf),
	}, err
}

func ageOf(age *model.Duration) *float64 {
	if age == nil {
		return nil
	}
	return new(age.Seconds())
}

func haulOf(h files.Freed) api.Haul { return api.Haul(h) }

func sweptSiteOf(s gc.SiteResult) api.SweptSite {
	swept := api.SweptSite{Name: s.Name, Haul: haulOf(s.Freed)}
	if s.Trouble != nil {
		swept.Trouble = new(s.Trouble.Error())
	}
	return swept
}

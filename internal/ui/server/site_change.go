package server

import (
	"context"
	"net/http"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/sites"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// SitePath is the part of a request that names a site.
type SitePath struct {
	Site model.SiteName `path:"site"`
}

// QueuePatience is the part of a request that bounds a test task's wait.
type QueuePatience struct {
	Patience float64 `query:"patience" default:"60" minimum:"0" maximum:"86400" doc:"Seconds that the test task may wait in a batch queue"`
}

type (
	addSiteRequest struct {
		QueuePatience
		Body api.NewSite
	}
	checkSiteRequest struct {
		SitePath
		QueuePatience
	}
	removeSiteRequest struct {
		SitePath
		Force bool `query:"force" doc:"Even if jobs depend on it"`
	}
)

func (r routes) registerSites(registry routeRegistry) {
	route(registry, http.MethodGet, "/sites", "list-sites", "List the sites", r.sites)
	route(registry, http.MethodPost, "/sites", "add-site", "Try a site out, and add it to sites.toml if it works", r.addSite)
	route(registry, http.MethodPost, "/sites/{site}/check", "check-site", "Run a test task at a site", r.checkSite)
	route(registry, http.MethodPost, "/sites/{site}/drain", "drain-site", "Start no more tasks at a site", r.drainSite(true))
	route(registry, http.MethodPost, "/sites/{site}/resume", "resume-site", "Use a drained site again", r.drainSite(false))
	route(registry, http.MethodDelete, "/sites/{site}", "remove-site", "Remove a site from sites.toml", r.removeSite)
}

func (r routes) addSite(ctx context.Context, in *addSiteRequest) (api.Checkup, error) {
	return checkupOf(r.daemon.Sites.Add(ctx, config.SiteDraft(in.Body), durationOf(in.Patience)))
}

func (r routes) checkSite(ctx context.Context, in *checkSiteRequest) (api.Checkup, error) {
	return checkupOf(r.daemon.Sites.Check(ctx, in.Site, durationOf(in.Patience)))
}

func (r routes) drainSite(drained bool) func(context.Context, *SitePath) (api.Vacating, error) {
	return func(ctx context.Context, in *SitePath) (api.Vacating, error) {
		return vacatingOf(r.daemon.Sites.Drain(ctx, in.Site, drained))
	}
}

func (r routes) removeSite(ctx context.Context, in *removeSiteRequest) (api.Vacating, error) {
	return vacatingOf(r.daemon.Sites.Remove(ctx, in.Site, in.Force))
}

func checkupOf(c sites.Checked, err error) (api.Checkup, error) {
	trial := c.Trial
	check := api.Check{Result: api.CheckPassed, Node: orNull(trial.Node), Took: orNull(trial.Took.Seconds()), Trouble: orNull(trial.Trouble)}
	if trial.Has.CPUs > 0 {
		check.Found = new(resourcesOf(trial.Has.Resources))
	}
	if trial.Trouble != "" {
		check.Result = api.CheckFailed
	} else if trial.Queued {
		check.Result = api.CheckQueued
	}
	return api.Checkup{Site: siteOf(c.Site), Check: check}, err
}

func vacatingOf(v sites.Dependents, err error) (api.Vacating, error) {
	return api.Vacating{Site: siteOf(v.Site), RunningJobs: listed(v.Running), StrandedJobs: listed(v.Stranded), Busy: v.Busy}, err
}

package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// NewSite is a site to add.
type NewSite struct {
	Name model.SiteName    `json:"name"`
	Kind spec.SiteKind     `json:"kind"`
	Keys map[string]string `json:"keys,omitempty" doc:"Further keys of sites.toml, with their values as they would be typed"`
}

// Checkup is a site, and how trying it out went.
type Checkup struct {
	Site
	Check Check `json:"check"`
}

// Check is how trying a site out went.
type Check struct {
	Result  CheckResult `json:"result" enum:"passed,queued,failed"`
	Found   *Resources  `json:"found" doc:"What the site has, whatever duly may use of it"`
	Node    *string     `json:"node" doc:"Where the test task ran"`
	Took    *float64    `json:"seconds" doc:"From asking for a worker to the test task's end"`
	Trouble *string     `json:"trouble" doc:"What is wrong, and what would help"`
}

// CheckResult says what became of a test task.
type CheckResult string

// The results of a check.
const (
	CheckPassed CheckResult = "passed"
	CheckQueued CheckResult = "queued" // a batch queue took it, and did not start it in time
	CheckFailed CheckResult = "failed"
)

// Vacating is a site, and the jobs that depend on it.
type Vacating struct {
	Site
	RunningJobs  []model.JobID `json:"running_jobs" doc:"Those with attempts there"`
	StrandedJobs []model.JobID `json:"stranded_jobs" doc:"Those with tasks to start that no other site suits"`
	Busy         bool          `json:"busy" doc:"A runner is still there, if only an idle one"`
}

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
		Body NewSite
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

func (r routes) registerSites(api huma.API) {
	route(api, http.MethodGet, "/sites", "list-sites", "List the sites", r.sites)
	route(api, http.MethodPost, "/sites", "add-site", "Try a site out, and add it to sites.toml if it works", r.addSite)
	route(api, http.MethodPost, "/sites/{site}/check", "check-site", "Run a test task at a site", r.checkSite)
	route(api, http.MethodPost, "/sites/{site}/drain", "drain-site", "Start no more tasks at a site", r.drainSite(true))
	route(api, http.MethodPost, "/sites/{site}/resume", "resume-site", "Use a drained site again", r.drainSite(false))
	route(api, http.MethodDelete, "/sites/{site}", "remove-site", "Remove a site from sites.toml", r.removeSite)
}

func (r routes) addSite(ctx context.Context, in *addSiteRequest) (Checkup, error) {
	return checkupOf(r.daemon.AddSite(ctx, input.SiteDraft(in.Body), durationOf(in.Patience)))
}

func (r routes) checkSite(ctx context.Context, in *checkSiteRequest) (Checkup, error) {
	return checkupOf(r.daemon.CheckSite(ctx, in.Site, durationOf(in.Patience)))
}

func (r routes) drainSite(drained bool) func(context.Context, *SitePath) (Vacating, error) {
	return func(ctx context.Context, in *SitePath) (Vacating, error) {
		return vacatingOf(r.daemon.DrainSite(ctx, in.Site, drained))
	}
}

func (r routes) removeSite(ctx context.Context, in *removeSiteRequest) (Vacating, error) {
	return vacatingOf(r.daemon.RemoveSite(ctx, in.Site, in.Force))
}

func checkupOf(c daemon.Checkup, err error) (Checkup, error) {
	trial := c.Trial
	check := Check{Result: CheckPassed, Node: orNull(trial.Node), Took: orNull(trial.Took.Seconds()), Trouble: orNull(trial.Trouble)}
	if trial.Has.CPUs > 0 {
		check.Found = new(resourcesOf(trial.Has.Resources))
	}
	if trial.Trouble != "" {
		check.Result = CheckFailed
	} else if trial.Queued {
		check.Result = CheckQueued
	}
	return Checkup{SiteOf(c.Site), check}, err
}

func vacatingOf(v daemon.Vacating, err error) (Vacating, error) {
	return Vacating{Site: SiteOf(v.Site), RunningJobs: listed(v.Running), StrandedJobs: listed(v.Stranded), Busy: v.Busy}, err
}

func sitePath(name model.SiteName) string { return "/sites/" + url.PathEscape(string(name)) }

// AddSite tries a site out, and adds it if it works. patience is how long the test task may wait in a batch queue.
func (c *Client) AddSite(ctx context.Context, site NewSite, patience time.Duration) (Checkup, error) {
	return call[Checkup](ctx, c, request{method: http.MethodPost, path: fmt.Sprintf("/sites?patience=%.3f", patience.Seconds()), body: site, once: true})
}

// CheckSite tries a site out, with patience as for AddSite.
func (c *Client) CheckSite(ctx context.Context, name model.SiteName, patience time.Duration) (Checkup, error) {
	return call[Checkup](ctx, c, request{method: http.MethodPost, path: fmt.Sprintf("%s/check?patience=%.3f", sitePath(name), patience.Seconds()), once: true})
}

// DrainSite keeps new tasks from a site.
func (c *Client) DrainSite(ctx context.Context, name model.SiteName) (Vacating, error) {
	return call[Vacating](ctx, c, request{method: http.MethodPost, path: sitePath(name) + "/drain"})
}

// ResumeSite undoes DrainSite.
func (c *Client) ResumeSite(ctx context.Context, name model.SiteName) (Vacating, error) {
	return call[Vacating](ctx, c, request{method: http.MethodPost, path: sitePath(name) + "/resume"})
}

// RemoveSite removes a site; with force, even if jobs depend on it.
func (c *Client) RemoveSite(ctx context.Context, name model.SiteName, force bool) (Vacating, error) {
	return call[Vacating](ctx, c, request{method: http.MethodDelete, path: fmt.Sprintf("%s?force=%t", sitePath(name), force), once: true})
}

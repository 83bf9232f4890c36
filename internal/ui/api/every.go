package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// NewSeries is a job that is to recur.
type NewSeries struct {
	spec.Recurrence
	Job Submission `json:"job" doc:"What each run submits. It has no deadline, not_before, after or only_new"`
}

// Series is a job that recurs.
type Series struct {
	ID      model.JobID `json:"id" doc:"That of its first run"`
	Name    *string     `json:"name"`
	Command []string    `json:"command"`
	Cron    string      `json:"cron"`
	Zone    string      `json:"zone"`
	By      *string     `json:"by"`
	Paused  bool        `json:"paused"`
	Run     *Job        `json:"run" required:"false" doc:"The run that is booked or under way"`
	Last    *LastRun    `json:"last" required:"false" doc:"The latest run that is over"`
	Trouble *string     `json:"trouble" doc:"Why no run is booked, if one should be"`
	Token   *string     `json:"token" doc:"The name of the one that added it or took it over. Null for the daemon's owner"`
	Revoked bool        `json:"token_revoked" doc:"It is paused because that token was revoked. Whoever resumes it takes it over"`
}

// LastRun is a run that is over. Its job may have been pruned since.
type LastRun struct {
	ID    model.JobID    `json:"id"`
	State model.JobState `json:"state"`
}

type (
	addSeriesRequest struct {
		Key  string `header:"Idempotency-Key" doc:"The key, unless the job has one"`
		Body NewSeries
	}
	seriesRequest struct {
		Series string `path:"series" doc:"An id or a name"`
	}
)

func (r routes) registerSeries(api huma.API) {
	route(api, http.MethodGet, "/series", "list-series", "List the recurring jobs", r.allSeries)
	route(api, http.MethodPost, "/series", "add-series", "Add a recurring job, and get the verdict on its first run", r.addSeries)
	route(api, http.MethodPost, "/series/{series}/pause", "pause-series", "Book no more runs, and cancel one that has not started", r.changeSeries((*daemon.Daemon).PauseSeries))
	route(api, http.MethodPost, "/series/{series}/resume", "resume-series", "Book runs again", r.resumeSeries)
	route(api, http.MethodDelete, "/series/{series}", "remove-series", "Remove a recurring job, and cancel a run that has not started", r.changeSeries((*daemon.Daemon).RemoveSeries))
}

func (r routes) addSeries(ctx context.Context, in *addSeriesRequest) (Receipt, error) {
	in.Body.Job.Key = cmp.Or(in.Body.Job.Key, in.Key)
	s, err := CallerOf(ctx).submits(in.Body.Job)
	if err != nil {
		return Receipt{}, err
	}
	receipt, err := receiptOf(r.daemon.AddSeries(ctx, in.Body.Recurrence, s))
	receipt.UnmetSettings = unmetSettings(s.Process)
	return receipt, err
}

func (r routes) allSeries(ctx context.Context, _ *struct{}) ([]Series, error) {
	list, err := r.daemon.AllSeries(ctx)
	return each(list, seriesOf), err
}

func (r routes) changeSeries(change func(*daemon.Daemon, context.Context, spec.Ref) (daemon.Series, error)) func(context.Context, *seriesRequest) (Series, error) {
	return func(ctx context.Context, in *seriesRequest) (Series, error) {
		s, err := change(r.daemon, ctx, in.ref())
		return seriesOf(s), err
	}
}

func (r routes) resumeSeries(ctx context.Context, in *seriesRequest) (Series, error) {
	s, err := r.daemon.ResumeSeries(ctx, in.ref(), CallerOf(ctx).Token)
	return seriesOf(s), err
}

func (in *seriesRequest) ref() spec.Ref {
	ref, err := spec.ParseRef(in.Series)
	if err != nil {
		return spec.Ref{Name: in.Series} // which no series has
	}
	return ref
}

func seriesOf(s daemon.Series) Series {
	series := Series{
		ID: s.ID, Name: orNull(s.Name), Command: s.Command, Cron: s.Cron, Zone: s.Zone, By: orNull(s.By),
		Paused: s.Paused, Last: orNull(LastRun{s.Last, s.LastState}), Trouble: orNull(s.Trouble),
	}
	if s.Token != nil {
		series.Token, series.Revoked = orNull(*s.Token), s.Revoked
	}
	if s.Run != nil {
		series.Run = new(jobOf(*s.Run, now()))
	}
	return series
}

func seriesPath(ref spec.Ref) string { return "/series/" + url.PathEscape(ref.String()) }

// AddSeries adds a recurring job. Its key is as in Submit.
func (c *Client) AddSeries(ctx context.Context, s NewSeries) (Receipt, error) {
	keyed := s.Job.Key != ""
	if !keyed {
		s.Job.Key = rand.Text()
	}
	receipt, err := call[Receipt](ctx, c, request{method: http.MethodPost, path: "/series", body: s})
	receipt.Repeated = receipt.Repeated && keyed
	return receipt, err
}

// AllSeries lists the recurring jobs, oldest first.
func (c *Client) AllSeries(ctx context.Context) ([]Series, error) {
	return get[[]Series](ctx, c, "/series")
}

// PauseSeries books no more runs, and cancels one that has not started.
func (c *Client) PauseSeries(ctx context.Context, ref spec.Ref) (Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodPost, path: "/pause"})
}

// ResumeSeries undoes PauseSeries.
func (c *Client) ResumeSeries(ctx context.Context, ref spec.Ref) (Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodPost, path: "/resume"})
}

// RemoveSeries is PauseSeries for good.
func (c *Client) RemoveSeries(ctx context.Context, ref spec.Ref) (Series, error) {
	return c.changeSeries(ctx, ref, request{method: http.MethodDelete, once: true})
}

package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Series is a recurring job at one moment.
type Series struct {
	store.Series
	Run *query.Job // the one that is booked or under way, if there is one
}

// AddSeries starts a series, and answers with its first run, whose id the series
// takes. If that run is not queued, there is no series.
func (d *Daemon) AddSeries(ctx context.Context, when spec.Recurrence, job spec.Job, token string) (submit.Receipt, error) {
	table, err := value.ParseTimetable(when)
	if err := cmp.Or(err, job.CheckRecurs()); err != nil {
		return submit.Receipt{}, badInput(err)
	}
	template, err := json.Marshal(job.SeriesTemplate())
	if err != nil {
		return submit.Receipt{}, err
	}
	env := environ.AsSubmitted(job, token)
	first, err := submit.PrepareRun(job, token, env)
	if err != nil {
		return submit.Receipt{}, err
	}
	fresh := series{Series: store.Series{Name: job.Name, Command: job.Command, Recurrence: when}, table: table}
	fresh.Token = &token
	return d.offer(ctx, loop.Shared, func() (submit.Decision, error) { return d.addSeries(ctx, fresh, first, template, env) })
}

func (d *Daemon) addSeries(ctx context.Context, fresh series, first submit.Prepared, template []byte, env environ.Environment) (submit.Decision, error) {
	if id, err := d.submitter.JobWithKey(ctx, first.Key); err != nil || id != 0 {
		return submit.Decision{ID: id, Repeated: id != 0}, err
	}
	if _, err := d.findSeries(spec.Ref{Name: fresh.Name}); err == nil {
		return submit.Decision{}, refuse(ErrConflict, "a series is already called %q; remove it with `duly every rm`, or give another --name", fresh.Name)
	}
	if err := d.Tokens.Check(*fresh.Token); err != nil {
		return submit.Decision{}, err
	}
	fresh.ID = d.submitter.LastJob + 1
	if err := d.calendar.envs.Save(fresh.ID, env); err != nil {
		return submit.Decision{}, err
	}
	receipt, err := d.bookRun(ctx, &fresh, first, fresh.table.Next(d.now))
	if fresh.Open == 0 {
		return receipt, errors.Join(err, d.calendar.envs.Erase(fresh.ID))
	}
	d.calendar.series = append(d.calendar.series, &fresh)
	d.pending.Series = append(d.pending.Series, store.SeriesChange{Series: fresh.Series, Template: template})
	return receipt, nil
}

// AllSeries lists the series, oldest first.
func (d *Daemon) AllSeries(ctx context.Context) ([]Series, error) {
	return read(ctx, d, func() (list []Series, _ error) {
		for _, s := range d.calendar.series {
			list = append(list, d.seriesView(s))
		}
		return list, nil
	})
}

// PauseSeries books no more runs, and cancels one that has not started.
func (d *Daemon) PauseSeries(ctx context.Context, ref spec.Ref) (Series, error) {
	return d.changeSeries(ctx, ref, func(s *series) error {
		d.pause(s)
		return nil
	})
}

// ResumeSeries undoes PauseSeries. The times that have passed meanwhile get no run.
// A series whose token was revoked passes to the caller's, which is empty for the daemon's owner.
func (d *Daemon) ResumeSeries(ctx context.Context, ref spec.Ref, token string) (Series, error) {
	return d.changeSeries(ctx, ref, func(s *series) error {
		if err := d.Tokens.Check(token); err != nil {
			return err
		}
		if s.Revoked {
			s.Token, s.Revoked = &token, false
		}
		if s.Paused {
			s.Paused, s.Through = false, d.now
			d.keep(s)
		}
		if s.Open == 0 {
			d.book(ctx, s)
		}
		return nil
	})
}

// RemoveSeries is PauseSeries for good.
func (d *Daemon) RemoveSeries(ctx context.Context, ref spec.Ref) (Series, error) {
	return d.changeSeries(ctx, ref, func(s *series) error {
		s.Revoked = false // nobody can take it over any more
		booked := s.Open
		d.pause(s)
		d.calendar.series = slices.DeleteFunc(d.calendar.series, func(other *series) bool { return other == s })
		d.pending.Series = append(d.pending.Series, store.SeriesChange{Series: s.Series, Removed: true})
		d.AfterCommit(func() { // A series must not outlive its environment.
			if booked != 0 && d.core.Job(booked) == nil {
				d.eraseEnv(booked) // That run never started, and only the series had asked for it.
			}
			if err := d.calendar.envs.Erase(s.ID); err != nil {
				d.config.Log.Error("cannot erase an environment; the next daemon will try again", "series", s.ID, "error", err)
			}
		})
		return nil
	})
}

func (d *Daemon) pause(s *series) {
	if run := d.core.Job(s.Open); run != nil && run.Started == model.Never {
		d.step(core.Cancel{Job: run.ID})
		s.Open = 0
	}
	s.Paused, s.Trouble = true, ""
	d.keep(s)
}

func (d *Daemon) changeSeries(ctx context.Context, ref spec.Ref, decide func(*series) error) (Series, error) {
	var s *series
	return loop.Change(ctx, d, loop.Alone,
		func() (err error) {
			if s, err = d.findSeries(ref); err != nil {
				return err
			}
			return decide(s)
		},
		func() (Series, error) { return d.seriesView(s), nil })
}

func (d *Daemon) findSeries(ref spec.Ref) (*series, error) {
	for _, s := range d.calendar.series {
		if ref == (spec.Ref{ID: s.ID}) || s.Name != "" && ref == (spec.Ref{Name: s.Name}) {
			return s, nil
		}
	}
	return nil, refuse(ErrNotFound, "there is no series %s; `duly every ls` lists them", ref)
}

func (d *Daemon) seriesView(s *series) Series {
	view := Series{Series: s.Series}
	if run := d.core.Job(s.Open); run != nil {
		view.Run = new(d.Queries.ViewUnfinished(run))
	}
	return view
}

package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/live/submit"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// A series has one run at a time: an ordinary job, booked the moment the last
// is over, that may not start before its time. So no timer fires a run, runs
// cannot overlap, and each verdict knows all earlier ones. A run is committed
// together with its series' Through, which no clock can turn back, so no time
// gets two.

const (
	// bookingPause lies between tries at a run that cannot be booked.
	bookingPause = model.Minute
	// connectingPause does so while a site has yet to give its first answer.
	connectingPause = model.Second
)

// calendar holds the series.
type calendar struct {
	series []*series      // by id
	envs   environ.Folder // by the id of each series, and as they were submitted
}

type series struct {
	store.Series
	table value.Timetable
	retry model.Time // before which it is not booked
}

// recallSeries reads the series, and erases the environments of all others.
func (d *Daemon) recallSeries(ctx context.Context) error {
	stored, err := d.store.AllSeries(ctx)
	if err != nil {
		return fmt.Errorf("read the recurring jobs: %w", err)
	}
	d.calendar.envs = environ.Folder(d.config.Home.SeriesEnvironments())
	for _, s := range stored {
		table, err := value.ParseTimetable(s.Recurrence)
		if err != nil {
			return fmt.Errorf("read series %d: %w", s.ID, err)
		}
		d.calendar.series = append(d.calendar.series, &series{Series: s, table: table})
	}
	return d.calendar.envs.KeepOnly(func(id model.JobID) bool {
		_, err := d.findSeries(spec.Ref{ID: id})
		return err == nil
	})
}

// reopenTime has a series book its run again, if that is the job whose environment
// is lost, as after a restore. A time that has come stays spent, since it may have had its run.
func (d *Daemon) reopenTime(lost *model.Job) {
	for _, s := range d.calendar.series {
		if s.Open == lost.ID && lost.Started == model.Never && d.now < s.Through {
			s.Open, s.Through = 0, s.Through.Add(-model.Millisecond)
			d.keep(s)
		}
	}
}

// keep adds a series to the coming commit.
func (d *Daemon) keep(s *series) {
	d.pending.Series = append(d.pending.Series, store.SeriesChange{Series: s.Series})
}

// noteEndedRuns has the coming commit free each series whose run it ends.
func (d *Daemon) noteEndedRuns() {
	for _, e := range d.pending.Events {
		if e.Kind != model.JobEnded {
			continue
		}
		for _, s := range d.calendar.series {
			if s.Open == e.Job.ID {
				d.endRun(s, e.Job)
			}
		}
	}
}

func (d *Daemon) endRun(s *series, run *model.Job) {
	// One that was dropped unstarted stood in no other's way.
	if run.State != model.JobDropped || run.Started != model.Never {
		if s.table.Next(s.Through) <= run.Finished {
			d.config.Log.Warn("a series skips the times at which its run was not over", "series", s.ID, "job", run.ID)
		}
		s.Through = max(s.Through, run.Finished)
	}
	s.Open, s.Last, s.LastState = 0, run.ID, run.State
	d.keep(s)
}

// wants returns when the series is to be booked, or Never. The bound is for a clock that was set back.
func (s *series) wants(now model.Time) model.Time {
	switch {
	case s.Paused || s.Open != 0:
		return model.Never
	case s.retry.Sub(now) > bookingPause:
		return now
	default:
		return max(s.retry, now)
	}
}

// next returns when the loop must wake to book a run.
func (c *calendar) next(now model.Time) model.Time {
	next := model.Never
	for _, s := range c.series {
		next = min(next, s.wants(now))
	}
	return next
}

// bookSeries gives a run to each series that wants one.
func (d *Daemon) bookSeries() {
	if d.calendar.next(d.now) > d.now {
		return
	}
	d.followConfig() // nobody may have asked the daemon anything for weeks
	for _, s := range d.calendar.series {
		if s.wants(d.now) <= d.now && d.failure == nil {
			d.book(context.Background(), s)
		}
	}
}

// book tries to book a series' next run. Whatever stands in the way may pass, so the series goes on.
func (d *Daemon) book(ctx context.Context, s *series) {
	before := s.SeriesProgress
	run, err := d.fromTemplate(ctx, s)
	if err == nil {
		err = d.bookNext(ctx, s, run)
	}
	if _, early := errors.AsType[tooEarly](err); early {
		s.retry = d.now.Add(connectingPause)
	} else if err != nil {
		s.retry, s.Trouble = d.now.Add(bookingPause), err.Error()
	}
	if s.SeriesProgress == before {
		return
	}
	if d.keep(s); s.Trouble != "" {
		d.config.Log.Error("cannot book the next run of a series", "series", s.ID, "error", err)
		if before.Trouble == "" {
			d.tellOfSeries(s, notice.Address{To: run.Notify, Dir: string(run.Dir)})
		}
	}
}

func (d *Daemon) bookNext(ctx context.Context, s *series, job spec.Job) error {
	env, err := d.calendar.envs.Load(s.ID)
	if err != nil {
		return fmt.Errorf("its environment is lost (%w); remove it, and add it again", err)
	}
	run, err := submit.PrepareRun(job, *s.Token, env)
	if err != nil {
		return err
	}
	receipt, err := d.bookRun(ctx, s, run, s.due(d.now))
	if err == nil && s.Open == 0 {
		return fmt.Errorf("its next run was rejected (%s)", receipt.Unqueued.Verdict.Reason.Cause)
	}
	return err
}

// due returns the time of the next run. Of those that were missed only the
// latest is made up for, and only while its deadline is ahead.
func (s *series) due(now model.Time) model.Time {
	if missed, ok := s.table.Latest(s.Through, now); ok && s.table.Deadline(missed) > now {
		return missed
	}
	return s.table.Next(max(s.Through, now))
}

// fromTemplate returns what each run of a series submits, without its environment.
func (d *Daemon) fromTemplate(ctx context.Context, s *series) (job spec.Job, err error) {
	stored, err := d.store.SeriesTemplate(ctx, s.ID)
	if err == nil {
		err = json.Unmarshal(stored, &job)
	}
	if err == nil && job.Notify != spec.DefaultRecipient {
		job.Notify, err = spec.ParseRecipient(string(job.Notify))
	}
	return job, err
}

// bookRun submits a prepared run for a time. If it is queued, the series moves on.
func (d *Daemon) bookRun(ctx context.Context, s *series, run submit.Prepared, at model.Time) (submit.Decision, error) {
	run.SetWindow(at, s.table.Deadline(at))
	decision, err := d.submitter.Submit(ctx, run)
	if err == nil && decision.ID != 0 {
		s.Open, s.Through, s.Trouble, s.retry = decision.ID, at, "", 0
	}
	return decision, err
}

package daemon

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// watched is a job of one task with a deadline and somebody to tell.
func (r *rig) watched(program string, within model.Duration) spec.Job {
	s := array(program, 1)
	s.Notify, s.Deadline, s.Takes = "tell", spec.TimeOf(r.now.Add(within)), spec.EstimateOf(model.Estimate{Low: model.Second, High: model.Second})
	return s
}

// sleepUntil lets the daemon wake only when it asks to.
func (r *rig) sleepUntil(end model.Time) {
	for r.turn(); r.now < end; r.turn() {
		r.now = min(max(r.d.wake, r.now+1), end)
	}
}

// wantNotices checks those about the first job.
func (r *rig) wantNotices(want ...spec.NoticeKind) []store.OutboxEntry {
	r.t.Helper()
	letters, err := r.d.Queries.Notices(r.t.Context(), spec.Ref{ID: 1})
	r.check(err)
	if !slices.EqualFunc(letters, want, func(l store.OutboxEntry, kind spec.NoticeKind) bool { return l.Kind == kind }) {
		r.t.Fatalf("the notices are %+v, want %v", letters, want)
	}
	return letters
}

func (r *rig) amend(job model.JobID, a Amendment) (amended query.Job) {
	r.do(func(d *Daemon) (err error) {
		amended, err = d.Amend(r.t.Context(), spec.Ref{ID: job}, a)
		return err
	})
	return amended
}

func TestOneWarningOfRiskAndOneAtTheDeadline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := r.watched("hang", 10*model.Minute)
	s.Takes = spec.EstimateOf(model.Estimate{Low: model.Minute, High: model.Minute})
	r.do(r.submit(1, s))
	r.await(1, model.JobRunning)
	r.sleepUntil(r.now.Add(10 * model.Second))
	r.wantNotices()

	// Its chance goes down and up, and each state lasts through a restart.
	for _, takes := range []model.Duration{model.Hour, model.Minute, model.Hour, model.Minute, model.Hour} {
		job := r.amend(1, Amendment{Takes: &model.Estimate{Low: takes, High: takes}})
		if job.Outlook.AtRisk != (takes == model.Hour) {
			t.Fatalf("the chance does not hover: it is %v for %d ms", *job.Outlook.Chance, takes)
		}
		r.sleepUntil(r.now.Add(2 * model.Second))
		r.wantNotices(spec.NoticeAtRisk)
		r.restart()
		r.sleepUntil(r.now.Add(5 * model.Second))
	}

	r.sleepUntil(s.Deadline.Model())
	r.wantNotices(spec.NoticeAtRisk)
	r.sleepUntil(s.Deadline.Model().Add(model.Second))
	r.wantNotices(spec.NoticeAtRisk, spec.NoticeLate)
	r.restart()
	r.sleepUntil(r.now.Add(model.Minute))
	r.end(r.running[0].Attempt, model.Done)
	r.await(1, model.JobDone)
	r.wantNotices(spec.NoticeAtRisk, spec.NoticeLate, spec.NoticeDone)
}

func TestANewDeadlineIsWatchedAnew(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.do(r.submit(1, r.watched("hang", model.Minute)))
	r.await(1, model.JobRunning)
	r.sleepUntil(r.now.Add(2 * model.Minute))
	r.amend(1, Amendment{Deadline: new(r.now.Add(model.Minute))})
	r.sleepUntil(r.now.Add(2 * model.Minute))
	r.wantNotices(spec.NoticeAtRisk, spec.NoticeLate, spec.NoticeAtRisk, spec.NoticeLate)
}

func TestAJobThatEndedInTimeUnseenIsNotCalledLate(t *testing.T) {
	t.Parallel()
	for name, comeBack := range map[string]func(*rig){"restart": (*rig).restart, "sleep": func(*rig) {}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.do(r.submit(1, r.watched("hang", model.Minute)))
			r.await(1, model.JobRunning)
			r.end(r.running[0].Attempt, model.Done)
			r.now = r.now.Add(model.Hour)
			comeBack(r)

			slow := r.unread // the report takes a second to be read
			r.unread = nil
			r.sleepUntil(r.now.Add(model.Second))
			r.unread = append(r.unread, slow...)
			r.await(1, model.JobDone)
			r.wantNotices(spec.NoticeDone)
		})
	}
}

func TestTheDaemonWakesForAFailedNoticeAndRestsOnceItIsDelivered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.do(r.submit(1, r.watched("true", model.Hour)))
	r.await(1, model.JobDone)
	failure := errors.New("nobody home")
	r.deliver = func(context.Context, notice.Address, store.Notice) error { return failure }
	r.restart()
	try := func() store.OutboxEntry {
		r.turn()
		<-r.d.notices.Ready()
		r.turn()
		return r.wantNotices(spec.NoticeDone)[0]
	}

	entry := try()
	if entry.Trouble != "nobody home" || r.d.wake > entry.Due {
		t.Fatalf("the daemon wakes at %d for %+v", r.d.wake, entry)
	}
	failure = nil
	r.now = entry.Due
	entry = try()
	if entry.Trouble != "" || entry.Due != model.Never {
		t.Fatalf("after the second try the entry is %+v", entry)
	}
	r.sleepUntil(r.now.Add(2 * model.Hour))
	if r.d.wake != model.Never {
		t.Errorf("the daemon still wakes at %d", r.d.wake)
	}
}

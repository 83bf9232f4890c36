package daemon

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/query"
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
func (r *rig) wantNotices(want ...spec.NoticeKind) []Letter {
	r.t.Helper()
	letters, err := r.d.Letters(r.t.Context(), spec.Ref{ID: 1})
	r.check(err)
	if !slices.EqualFunc(letters, want, func(l Letter, kind spec.NoticeKind) bool { return l.Kind == kind }) {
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
		if job.Outlook.AtRisk(job.Spec.Confidence) != (takes == model.Hour) {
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

func TestANoticeIsTriedWithBackoffAndThenTheDaemonRests(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var tries []model.Time
	refuse := func(context.Context, notice.Address, notice.Notice) error {
		tries = append(tries, r.now)
		return errors.New("nobody home")
	}
	r.do(r.submit(1, r.watched("true", model.Hour)))
	r.await(1, model.JobDone)
	r.restart()
	r.d.config.Deliver = refuse
	for turns := 0; r.d.wake != model.Never || turns == 0; turns++ {
		if turns > 10*mostTries {
			t.Fatalf("the daemon still wakes after %d tries", len(tries))
		}
		if turns > 0 {
			r.now = max(r.now, r.d.wake)
		}
		if r.turn(); len(r.d.post.busy) > 0 {
			<-r.d.post.bell
			r.turn()
		}
	}

	if letter := r.wantNotices(spec.NoticeDone)[0]; letter.Trouble != "nobody home" || letter.Due != model.Never || len(tries) != mostTries {
		t.Fatalf("after %d tries the letter is %+v", len(tries), letter)
	}
	for i, want := range map[int]model.Duration{1: model.Second, 2: 2 * model.Second, 5: 16 * model.Second, mostTries - 1: model.Hour} {
		if pause := tries[i].Sub(tries[i-1]); pause != want {
			t.Errorf("pause %d is %d ms, want %d", i, pause, want)
		}
	}
}

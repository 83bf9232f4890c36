package query

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestEachInstantIsSpentOnce(t *testing.T) {
	a := timeAccount{job: Job{Submitted: 100, Started: 130, Spec: model.JobSpec{NotBefore: 120}}, end: 300}
	for _, span := range []store.AttemptSpan{
		{Start: 130, End: 150, Outcome: model.Failed},
		{Start: 140, End: 180, Outcome: model.Lost},
		{Start: 170, End: 220, Outcome: model.Done},
		{Start: 175, End: 190, Outcome: model.Done},
		{Start: 200, End: 210, Outcome: model.Failed},
		{Start: 270, End: model.Never, Outcome: model.Running},
		{Start: model.Never, End: 280, Outcome: model.Failed},
	} {
		a.add(span)
	}
	want := Spent{
		Window: 20, Queued: 10 + 50, Running: 50 + 30,
		Faults: Waste{Alone: 30, Attempts: 1, Ran: 40}, Failures: Waste{Alone: 10, Attempts: 3, Ran: 30},
	}
	if got := a.total(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHowJobsCountInTheScore(t *testing.T) {
	const deadline = 100
	for _, c := range []struct {
		state         model.JobState
		finished, now model.Time
		want          Tally
	}{
		{model.JobDone, 100, 500, Tally{Met: 1}},
		{model.JobDone, 101, 500, Tally{Missed: 1}},
		{model.JobDropped, 100, 500, Tally{Missed: 1}},
		{model.JobCancelled, 99, 500, Tally{Cancelled: 1}},
		{model.JobCancelled, 101, 500, Tally{Missed: 1}},
		{model.JobFailed, 99, 500, Tally{Failed: 1}},
		{model.JobFailed, 101, 500, Tally{Missed: 1}},
		{model.JobRunning, 50, 99, Tally{Open: 1}},
		{model.JobRunning, 50, 101, Tally{Missed: 1}},
	} {
		job := store.Result{Promised: true, Deadline: deadline, SafeBy: model.Never, State: c.state, Finished: c.finished}
		if got := scoreOf([]store.Result{job}, c.now); got != (Score{Promised: c.want}) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestPaddingIsTheMedianOverDoneJobs(t *testing.T) {
	job := func(state model.JobState, finished model.Time) store.Result {
		return store.Result{Deadline: model.Never, From: 1000, SafeBy: 1120, State: state, Finished: finished}
	}
	got := scoreOf([]store.Result{
		job(model.JobDone, 1010), job(model.JobDone, 1040), job(model.JobDone, 1060), job(model.JobDone, 1240), job(model.JobFailed, 1001),
	}, 2000)
	if want := (Score{NoDeadline: 5, SafeBy: Tally{Met: 3, Missed: 1, Failed: 1}, Padding: 2.5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

package daemon

import (
	"fmt"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func (r *rig) decide(mode loop.Mode, decide func() error) call {
	return func(d *Daemon) error { return d.Do(r.t.Context(), loop.Request{Mode: mode, Decide: decide}) }
}

func TestFiftyClientsShareOneCommit(t *testing.T) {
	const clients = 50
	r := newRig(t)
	var calls []call
	for id := range model.JobID(clients) {
		calls = append(calls, r.submit(id+1, array(fmt.Sprint("job", id), 1)))
	}
	r.do(append(calls, r.decide(loop.Shared, func() error {
		if waiting := len(r.d.Batch().Accepted); waiting != clients {
			t.Errorf("%d jobs wait for the commit, want %d", waiting, clients)
		}
		return nil
	}))...)
}

func TestARequestThatIsAloneSharesItsCommitWithNoOther(t *testing.T) {
	r := newRig(t)
	var order []string
	traced := func(name string, mode loop.Mode) call {
		return r.decide(mode, func() error {
			order = append(order, name)
			r.d.AfterCommit(func() { order = append(order, name+" committed") })
			return nil
		})
	}
	r.do(traced("a", loop.Shared), traced("b", loop.Shared), traced("c", loop.Alone), traced("d", loop.Shared), traced("e", loop.Shared))
	want := []string{"a", "b", "a committed", "b committed", "c", "c committed", "d", "e", "d committed", "e committed"}
	if !slices.Equal(order, want) {
		t.Errorf("got %q, want %q", order, want)
	}
}

func TestAFailedCleanupFailsOnlyItself(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("quick", 1)))
	r.await(1, model.JobDone)
	cleanup := r.decide(loop.Cleanup, func() error {
		// The store cannot take two jobs with one id.
		r.d.Batch().Accepted = []store.Accepted{{Job: &model.Job{ID: 1}}}
		r.d.AfterCommit(func() { t.Error("an action has followed a commit that failed") })
		return nil
	})
	if errs := r.together(cleanup, r.submit(2, array("next", 1))); errs[0] == nil || errs[1] != nil {
		t.Errorf("the cleanup and the submission after it give %v", errs)
	}
	r.await(2, model.JobDone)
}

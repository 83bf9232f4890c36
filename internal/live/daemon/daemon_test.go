package daemon

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/spec"
)

func (r *rig) expectRuns(want map[string]int) {
	r.t.Helper()
	if !maps.Equal(r.runs, want) {
		r.t.Errorf("the tasks ran %v times, want %v", r.runs, want)
	}
}

// workday makes every kind of change. None that was answered is asked for
// again, so its jobs end as they should only if none was lost.
func (r *rig) workday() {
	ctx, later := r.t.Context(), array("later", 1)
	later.NotBefore = spec.TimeOf(r.now.Add(model.Day))
	r.do(r.submit(1, array("hang", 1)), r.submit(2, array("sweep", 6, "FAIL=DULY_TASK=2")), r.submit(3, later))
	r.await(2, model.JobFailed)
	r.do(r.cancel(1))
	r.do(func(d *Daemon) error {
		_, err := d.Amend(ctx, spec.Ref{ID: 3}, Amendment{NotBefore: new(r.now)})
		return err
	})
	tries := 0
	r.do(func(d *Daemon) error {
		tries++
		if _, err := d.Retry(ctx, spec.Ref{ID: 2}, spec.Retry{FreshEnv: true}, ""); tries == 1 || !errors.Is(err, refusal.ErrConflict) {
			return err
		}
		return nil // the first try took effect, and its answer was lost
	})

	r.await(1, model.JobCancelled)
	r.await(3, model.JobDone)
	if tasks := r.await(2, model.JobDone).Tasks; tasks != (model.TaskCounts{Total: 6, Done: 6}) {
		r.t.Errorf("the sweep's tasks are %+v", tasks)
	}
	r.expectRuns(map[string]int{"1.1": 1, "2.1": 1, "2.2": 2, "2.3": 1, "2.4": 1, "2.5": 1, "2.6": 1, "3.1": 1})
	if left, err := os.ReadDir(r.home.Environments()); len(left) != 1 || left[0].Name() != "1" || len(r.journal) > 0 || err != nil {
		r.t.Errorf("only the cancelled job's environment should be left: environments %v (%v), reports %v", left, err, r.journal)
	}
}

func TestACrashAtAnyStepLosesNothingAndRepeatsNothing(t *testing.T) {
	calm := newRig(t)
	booted := calm.steps
	calm.workday()
	for step := booted + 1; step <= calm.steps; step++ {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.crashAt = step
			r.workday()
			if r.steps < step {
				t.Error("the daemon never crashed")
			}
		})
	}
}

func TestWhatTheStoreMissedIsNeitherDoneNorAcknowledged(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("first", 1)))
	r.tick()
	r.tick()
	r.check(r.d.store.Close())
	second := array("second", 1, "TOKEN=secret")
	second.Key = "" // so that it gets as far as the commit
	if r.together(r.submit(2, second))[0] == nil {
		t.Error("a job was accepted with no store")
	}
	r.check(r.d.lock.Release())
	r.boot()
	if _, err := os.Stat(environ.Folder(r.home.Environments()).Path(2)); err == nil {
		t.Error("the environment of a job that was never accepted is kept")
	}
	r.await(1, model.JobDone)
	r.expectRuns(map[string]int{"1.1": 1})
}

func TestRequestsOfOneTurnSeeEachOther(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("hang", 1)), r.submit(1, array("hang", 1)), r.cancel(1), r.submit(2, array("next", 1)))
	r.await(1, model.JobCancelled)
	r.await(2, model.JobDone)
	r.expectRuns(map[string]int{"2.1": 1})
}

func TestARejectionLeavesNoTraceOnTheJobThatTakesItsID(t *testing.T) {
	r := newRig(t)
	rejected, child := array("rejected", 1), array("child", 1)
	rejected.Deadline, rejected.RequirePromise = spec.TimeOf(r.now.Add(model.Minute)), true
	child.After = []string{"1"}
	r.do(r.submit(0, rejected), r.submit(1, array("parent", 1)), r.submit(2, child))
	r.await(2, model.JobDone)
}

func TestAJobWhoseEnvironmentIsLostIsCancelled(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("sweep", 9)))
	r.check(environ.Folder(r.home.Environments()).Erase(1))
	r.restart()
	r.await(1, model.JobCancelled)
	r.expectRuns(map[string]int{"1.1": 1, "1.2": 1}) // they were ordered before
}

func TestEveryPolicyTakesOverWorkAtASiteThatIsRemoved(t *testing.T) {
	for _, entry := range catalog.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.do(r.submit(1, array("sweep", 4)))
			r.tick()
			r.write(r.home.Settings(), fmt.Sprintf("policy = %q", entry.Name))
			r.write(r.home.Sites(), "[sites.other]")
			r.await(1, model.JobDone)
			r.expectRuns(map[string]int{"1.1": 1, "1.2": 1, "1.3": 1, "1.4": 1})
			if name := r.d.Sites.Settings().Policy; name != entry.Name {
				t.Errorf("the policy is %s", name)
			}
		})
	}
}

func TestABrokenSitesFileHoldsWorkBackUntilItIsMended(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("sweep", 3)))
	r.write(r.home.Sites(), "[sites.local]\ncpus = many")
	r.restart()
	r.tick()
	if err := r.together(r.submit(2, array("next", 1)))[0]; !errors.Is(err, refusal.ErrBadInput) || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("submitting gives %v", err)
	}
	if tasks := r.await(1, model.JobWaiting).Tasks; tasks != (model.TaskCounts{Total: 3, Done: 2, Waiting: 1}) {
		t.Errorf("the tasks are %+v", tasks)
	}
	r.write(r.home.Sites(), "[sites.local]\ncpus = 1")
	r.await(1, model.JobDone)
	r.expectRuns(map[string]int{"1.1": 1, "1.2": 1, "1.3": 1})
}

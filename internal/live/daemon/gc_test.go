package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// gc turns the loop until a gc of the jobs is over, and starts one again if the daemon dies.
func (r *rig) gc(age model.Duration) gc.Result { return r.collect(&age) }

func (r *rig) collect(age *model.Duration) gc.Result {
	var collected gc.Result
	done := make(chan error)
	go func() {
		var err error
		collected, err = r.d.GC.Collect(r.t.Context(), gc.Request{OlderThan: age, Only: []gc.Kind{gc.Jobs}})
		done <- err
	}()
	for lived := true; ; {
		select {
		case request := <-r.d.requests:
			lived = lived && r.turn(request)
			if !lived {
				request.done <- loop.ErrStopped
			}
		case err := <-done:
			if lived {
				r.check(err)
				return collected
			}
			r.restart()
			return r.collect(age)
		}
	}
}

func (r *rig) kept(id model.JobID) bool {
	_, err := r.d.store.Job(r.t.Context(), spec.Ref{ID: id})
	return !errors.Is(err, store.ErrNotFound)
}

func TestGCGoesByTheEndOfAJob(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("hang", 1)), r.submit(2, array("quick", 3)))
	r.await(2, model.JobDone)
	r.now = r.now.Add(model.Day)
	r.do(r.cancel(1))
	r.await(1, model.JobCancelled)
	if c := r.gc(model.Hour); c.Jobs != 1 || c.Tasks != 3 || !r.kept(1) || r.kept(2) {
		t.Errorf("gc removed %+v", c)
	}
}

func TestAPlainGCKeepsAJobForAsLongAsItsLogs(t *testing.T) {
	r := newRig(t)
	r.write(r.home.Settings(), `keep_logs = "90d"`)
	r.do(r.submit(1, array("quick", 1)))
	r.await(1, model.JobDone)
	for _, want := range []int{0, 1} {
		r.now = r.now.Add(60 * model.Day)
		if c := r.collect(nil); c.Jobs != want {
			t.Errorf("gc removed %d jobs, want %d", c.Jobs, want)
		}
	}
}

func TestGCIsFinishedByTheNextWhereverTheDaemonDies(t *testing.T) {
	for step, died := 1, true; died; step++ {
		r := newRig(t)
		r.do(r.submit(1, array("hang", 1)), r.submit(2, array("quick", 3)))
		r.await(2, model.JobDone)
		for _, job := range []model.JobID{1, 2} {
			r.check(os.Mkdir(r.jobLogs(job), 0o700))
		}
		r.crashAt = r.steps + step
		r.gc(0)
		died, r.crashAt = r.steps >= r.crashAt, 0

		r.restart()
		logs, _ := filepath.Glob(r.home.Logs() + "/*")
		_, attempts, err := r.d.store.Attempts(t.Context(), 1, 0, 0)
		r.check(err)
		_, litter := r.d.store.TaskState(t.Context(), 2, 1)
		if r.kept(2) || !errors.Is(litter, store.ErrNotFound) || attempts != 1 || len(logs) != 1 || logs[0] != r.jobLogs(1) {
			t.Errorf("after a death at step %d: the running job has %d attempts, the logs are %q, and the old task gives %v", step, attempts, logs, litter)
		}
		if err := r.together(r.submit(2, array("quick", 3)))[0]; !errors.Is(err, refusal.ErrConflict) {
			t.Errorf("the removed job's key gives %v", err)
		}
		r.do(r.submit(3, array("next", 1)))
	}
}

func TestAJobCanBeRetriedAfterGCRemovedItsParent(t *testing.T) {
	r := newRig(t)
	child := array("hang", 1)
	child.After = []string{"1"}
	r.do(r.submit(1, array("quick", 1)), r.submit(2, child))
	r.await(2, model.JobRunning)
	r.now = r.now.Add(model.Day)
	if c := r.gc(model.Hour); c.Needed != 1 || !r.kept(1) {
		t.Errorf("while the child runs, gc removed %+v", c)
	}
	r.do(r.cancel(2))
	r.await(2, model.JobCancelled)
	r.gc(model.Hour)
	if r.kept(1) {
		t.Error("the parent is still kept")
	}
	r.do(func(d *Daemon) error {
		_, err := d.Retry(t.Context(), spec.Ref{ID: 2}, spec.Retry{}, "")
		return err
	})
	r.await(2, model.JobRunning)
}

func (r *rig) jobLogs(job model.JobID) string { return filepath.Join(r.home.Logs(), fmt.Sprint(job)) }

package daemon

import (
	"context"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestAWindowOpensAgainAfterTheClockIsSetBack(t *testing.T) {
	r := newRig(t)
	later := array("later", 1)
	later.NotBefore, later.CPUs = spec.TimeOf(r.now), machineCPUs
	r.do(r.submit(1, array("hang", 1)), r.submit(2, later))
	r.await(1, model.JobRunning)

	r.now = r.now.Add(-model.Hour)
	r.do(r.cancel(1))
	r.await(1, model.JobCancelled)
	if r.d.wake > later.NotBefore.Model() {
		t.Errorf("the daemon means to sleep until %d, and the job may start at %d", r.d.wake, later.NotBefore.Model())
	}
	r.now = later.NotBefore.Model()
	r.await(2, model.JobDone)
}

func TestTheNextDaemonReleasesAWorkerThatWasWrittenOff(t *testing.T) {
	r := newRig(t)
	r.do(r.submit(1, array("hang", 1)))
	r.await(1, model.JobRunning)
	r.dropReleases = true
	r.unread = append(r.unread, core.SiteSeen{Site: "local", State: model.SiteDown})
	r.await(1, model.JobWaiting)

	r.dropReleases = false
	r.restart()
	r.turn()
	for _, input := range r.unread {
		if input == (core.WorkerGone{Worker: 1}) {
			return
		}
	}
	t.Errorf("worker 1 is left to run on; the link has only %+v", r.unread)
}

// connecting is a distant site whose first answer has yet to come.
type connecting struct{ driver.Driver }

func (connecting) Watch(context.Context, func(driver.Reachability)) {}

func TestARestartDoesNotSilenceASiteThatHasARunner(t *testing.T) {
	r := newRig(t)
	r.write(r.home.Sites(), "[sites.local]\ncpus = 2\n")
	r.do(r.submit(1, array("hang", 1)))
	r.await(1, model.JobRunning)
	r.driver = connecting{r.driver}
	r.restart()
	if outcome := r.d.core.Job(1).Attempts[0].Outcome; outcome != model.Running {
		t.Errorf("the attempt is %s before any heartbeat was missed", outcome)
	}
}

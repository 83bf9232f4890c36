package link_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/drivertest"
	"github.com/duly-scheduler/duly/internal/live/driver/local"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// narrow counts one kind of request to a SiteDir, and fails it until it is opened.
type narrow struct {
	driver.Driver
	op    files.Op
	open  atomic.Bool
	asked atomic.Int32
}

func (n *narrow) Files(ctx context.Context, r files.Request) (files.Answer, error) {
	if r.Op == n.op {
		n.asked.Add(1)
		if !n.open.Load() {
			return files.Answer{}, errCut
		}
	}
	return n.Driver.Files(ctx, r)
}

func narrowRig(t *testing.T, op files.Op) (*drivertest.Rig, *narrow) {
	t.Parallel()
	n := &narrow{Driver: local.New(drivertest.SiteName, t.TempDir(), drivertest.RunnerCommand(t)), op: op}
	return rigFor(t, n), n
}

func wantFiles(r *drivertest.Rig, want string) {
	r.Helper()
	entries, err := os.ReadDir(r.Dir)
	r.Must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name()+"="+r.File(entry.Name()))
	}
	if strings.Join(got, " ") != want {
		r.Errorf("home holds %q, want %q", got, want)
	}
}

func TestOnlyTheFirstOfTwoAttemptsPublishes(t *testing.T) {
	for name, inPlace := range map[string]bool{"both are copied": false, "the first wrote in place": true} {
		t.Run(name, func(t *testing.T) {
			r, n := narrowRig(t, files.Get)
			n.open.Store(true)
			r.Hold = true
			first := r.Carry(1, "printf first >out", nil, []string{"out"})
			if inPlace {
				first.CopiesInputs, first.Dir = false, r.Dir
			}
			won := r.Ended(r.Start(first), model.Done)
			second := r.Start(r.Carry(1, "printf second >out", nil, []string{"out"}))
			r.Until("the second is home, in a draft", func() bool {
				drafts, err := filepath.Glob(r.Dir + "/.duly-part-*/content")
				return err == nil && len(drafts) == 1
			})
			r.Link.Stop(r.Worker, second)
			r.Link.Durable([]core.Input{won})
			r.Ended(second, model.Stopped)
			wantFiles(r, "out=first")
		})
	}
}

func TestStopEndsTheCopyOfOutputs(t *testing.T) {
	r, n := narrowRig(t, files.Get)
	id := r.Start(r.Carry(1, "echo x >out", nil, []string{"out"}))
	r.Until("the copy has begun", func() bool { return n.asked.Load() > 0 })
	r.Link.Stop(r.Worker, id)
	r.Ended(id, model.Stopped)
	wantFiles(r, "")
}

func TestSlowInputsHoldUpNoOtherTask(t *testing.T) {
	r, n := narrowRig(t, files.Put)
	r.Must(os.WriteFile(r.Dir+"/in", []byte("input"), 0o600))
	slow, stopped := r.Start(r.Carry(1, "cat in", []string{"in"}, nil)), r.Start(r.Carry(2, "true", []string{"in"}, nil))
	r.Printed(r.Shell("echo passed"), "passed\n")
	r.Link.Stop(r.Worker, stopped)
	r.Ended(stopped, model.Withdrawn)
	n.open.Store(true)
	r.Printed(slow, "input")
}

func TestInputThatWentFailsItsTask(t *testing.T) {
	r, _ := narrowRig(t, "")
	ended := r.Ended(r.Start(r.Carry(1, "true", []string{"gone"}, nil)), model.Failed)
	if !strings.Contains(ended.Exit.Message, `did not reach site lab: --in "gone": no such file`) || !ended.Final {
		t.Errorf("it ended as %+v", ended)
	}
}

func TestCopiesMeasureBandwidth(t *testing.T) {
	r, _ := narrowRig(t, "")
	r.Start(r.Carry(1, "head -c 1000000 /dev/zero >out", nil, []string{"out"}))
	measured := drivertest.Await(r, func(in core.Measured) bool { return in.Bandwidth != nil })
	if measured.Site != drivertest.SiteName || *measured.Bandwidth <= 0 {
		t.Errorf("site %s has %v bytes a second", measured.Site, *measured.Bandwidth)
	}
}

func TestNextDaemonClearsLeftovers(t *testing.T) {
	r, n := narrowRig(t, files.Prune)
	r.Ended(r.Start(r.Carry(1, "true", nil, nil)), model.Done)
	folders := func() int {
		answer, err := n.Files(t.Context(), files.Request{Op: files.ListAttempts, Worker: r.Worker.ID})
		r.Must(err)
		return len(answer.Attempts)
	}
	r.Link.Close()
	if folders() != 1 {
		t.Fatal("no folder was left")
	}
	n.open.Store(true)
	r.Restart()
	r.Until("it is removed", func() bool { return folders() == 0 })
}

// evictedPod is a site whose files go with its worker, which is evicted for its disk use once outputs are read.
type evictedPod struct {
	driver.Driver
	evicted atomic.Bool
}

func (p *evictedPod) Files(ctx context.Context, r files.Request) (files.Answer, error) {
	if r.Op == files.Get {
		p.evicted.Store(true)
	}
	if p.evicted.Load() {
		return files.Answer{Lost: true}, nil
	}
	return p.Driver.Files(ctx, r)
}

func (p *evictedPod) Observe(ctx context.Context, ids []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	if p.evicted.Load() {
		return map[model.WorkerID]driver.Status{ids[0]: {State: driver.Gone, Crash: model.Overran}}, nil
	}
	return p.Driver.Observe(ctx, ids)
}

func TestEvictionDuringTheCopyIsACrash(t *testing.T) {
	t.Parallel()
	r := ephemeralRig(t, &evictedPod{Driver: local.New(drivertest.SiteName, t.TempDir(), drivertest.RunnerCommand(t))})
	if ended := r.Ended(r.Start(r.Carry(1, "echo x >out", nil, []string{"out"})), model.Lost); ended.Crash != model.Overran {
		t.Errorf("it ended as %+v", ended)
	}
}

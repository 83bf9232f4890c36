package link_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/drivertest"
	"github.com/duly-scheduler/duly/internal/live/driver/local"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// These tests are of sites that misbehave. Package drivertest has those that work.

func TestMain(m *testing.M) { drivertest.Main(m) }

func rigFor(t *testing.T, d driver.Driver) *drivertest.Rig {
	return drivertest.NewRig(t, drivertest.Site{Connect: func() driver.Driver { return d }})
}

// unsteady fails every other call of a kind.
type unsteady struct {
	driver.Driver
	observe, reach, post, reports, read atomic.Int32
}

var errCut = errors.New("the line is cut")

func fails(calls *atomic.Int32) bool { return calls.Add(1)%2 == 1 }

func (u *unsteady) Observe(ctx context.Context, ids []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	if fails(&u.observe) {
		return nil, errCut
	}
	return u.Driver.Observe(ctx, ids)
}

func (u *unsteady) Spool(ctx context.Context, id model.WorkerID) (spool.Spool, error) {
	if fails(&u.reach) {
		return nil, errCut
	}
	s, err := u.Driver.Spool(ctx, id)
	return unsteadySpool{s, u}, err
}

type unsteadySpool struct {
	spool.Spool
	calls *unsteady
}

// Post loses its answer, so the batch arrives twice.
func (s unsteadySpool) Post(ctx context.Context, batch spool.Batch) error {
	if err := s.Spool.Post(ctx, batch); err != nil || !fails(&s.calls.post) {
		return err
	}
	return errCut
}

func (s unsteadySpool) Reports(ctx context.Context, wait bool) ([]spool.Report, error) {
	if fails(&s.calls.reports) {
		return nil, errCut
	}
	return s.Spool.Reports(ctx, wait)
}

func (s unsteadySpool) ReadLog(ctx context.Context, id model.AttemptID, stream spool.Stream, offset int64) (spool.Chunk, error) {
	if offset > 0 && fails(&s.calls.read) {
		return spool.Chunk{}, errCut
	}
	return s.Spool.ReadLog(ctx, id, stream, offset)
}

func TestUnsteadySiteLosesNothing(t *testing.T) {
	t.Parallel()
	r := rigFor(t, &unsteady{Driver: local.New(drivertest.SiteName, t.TempDir(), drivertest.RunnerCommand(t))})
	for range 3 {
		r.Printed(r.Shell("echo >>runs; echo result"), "result\n")
	}
	gone := slices.ContainsFunc(r.Seen, func(in core.Input) bool { _, ok := in.(core.WorkerGone); return ok })
	if runs := len(r.File("runs")); runs != 3 || gone {
		t.Errorf("%d runs of 3 orders; saw %+v", runs, r.Seen)
	}
}

func TestWorkerThatCannotStartIsGone(t *testing.T) {
	t.Parallel()
	r := rigFor(t, local.New(drivertest.SiteName, t.TempDir(), []string{"/no/such/runner"}))
	r.Shell("true")
	drivertest.Await[core.WorkerGone](r, nil)
	if len(r.Seen) != 1 {
		t.Errorf("saw %+v", r.Seen)
	}
}

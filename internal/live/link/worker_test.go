package link

import (
	"context"
	"io/fs"
	"log/slog"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// deserted is a site whose workers are all gone.
type deserted struct {
	driver.Driver
	releasing func()
}

func (deserted) Observe(_ context.Context, ids []model.WorkerID) (map[model.WorkerID]driver.Status, error) {
	return map[model.WorkerID]driver.Status{ids[0]: {State: driver.Gone}}, nil
}

func (deserted) Spool(context.Context, model.WorkerID) (spool.Spool, error) {
	return nil, fs.ErrNotExist
}

func (deserted) Files(context.Context, files.Request) (files.Answer, error) {
	return files.Answer{}, nil
}

func (d deserted) Release(context.Context, model.WorkerID) error {
	d.releasing()
	return nil
}

func TestErrandGivenDuringAReleaseGoesWithTheWorker(t *testing.T) {
	l := New(t.TempDir(), slog.New(slog.DiscardHandler))
	w := &model.Worker{ID: 1, Site: &model.Site{SiteSpec: model.SiteSpec{Name: "lab"}}}
	l.SetDriver("lab", deserted{releasing: func() {
		l.TrackFiles(&model.Attempt{ID: 1, Job: &model.Job{}, Task: &model.Task{}, Worker: w}, files.Plan{})
	}}, spec.Traits{})
	l.GetWorker(w)
	<-l.Ready()
	l.Close()
	if len(l.tracked) > 0 {
		t.Errorf("after %+v, an errand is left", l.Take())
	}
}

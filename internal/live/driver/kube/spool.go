package kube

import (
	"context"
	"io/fs"

	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A pod's spool and files die with it, so nobody may be left waiting for them.

// inPod makes a call to a worker's pod, and gives lost as its answer once the pod has ended.
func inPod[Answer any](ctx context.Context, w *worker, lost Answer, ask func(context.Context) (Answer, error)) (Answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.ctx, cancel)()
	answer, err := ask(ctx)
	if err != nil && w.ctx.Err() != nil {
		return lost, nil
	}
	return answer, err
}

// reached returns a worker whose pod has answered and lives, or nil.
func (d *Driver) reached(id model.WorkerID) (*worker, *remote.Driver) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if w := d.workers[id]; w != nil && w.ctx.Err() == nil && w.answered() {
		return w, w.inPod
	}
	return nil, nil
}

func (w *worker) answered() bool {
	select {
	case <-w.firstAnswer:
		return true
	default:
		return false
	}
}

// Spool reaches the spool in a pod.
func (d *Driver) Spool(ctx context.Context, id model.WorkerID) (spool.Spool, error) {
	w, far := d.reached(id)
	if w == nil {
		return nil, fs.ErrNotExist
	}
	s, err := far.Spool(ctx, id)
	if err != nil {
		return nil, err
	}
	return podSpool{s, w}, nil
}

// Files asks for the files in a worker's pod, and waits for that to come up.
// The site has no files outside its pods, so a request that names no worker finds nothing.
func (d *Driver) Files(ctx context.Context, request files.Request) (files.Answer, error) {
	if request.Worker != 0 && request.Op != files.Remove && ctx.Err() == nil {
		d.mu.Lock()
		w := d.worker(request.Worker)
		d.mu.Unlock()
		select {
		case <-w.firstAnswer:
		case <-w.ctx.Done():
		case <-ctx.Done():
		}
	}
	lost := files.Answer{Lost: true}
	w, far := d.reached(request.Worker)
	if w == nil {
		return lost, ctx.Err()
	}
	return inPod(ctx, w, lost, func(ctx context.Context) (files.Answer, error) { return far.Files(ctx, request) })
}

// podSpool is empty once its pod has ended.
type podSpool struct {
	spool.Spool
	worker *worker
}

func (s podSpool) Post(ctx context.Context, batch spool.Batch) error {
	_, err := inPod(ctx, s.worker, remote.None{}, func(ctx context.Context) (remote.None, error) { return remote.None{}, s.Spool.Post(ctx, batch) })
	return err
}

func (s podSpool) Reports(ctx context.Context, wait bool) ([]spool.Report, error) {
	reports, err := inPod(ctx, s.worker, nil, func(ctx context.Context) ([]spool.Report, error) { return s.Spool.Reports(ctx, wait) })
	if wait && len(reports) == 0 && err == nil {
		<-ctx.Done() // nothing more will come
		return nil, ctx.Err()
	}
	for i := range reports {
		reports[i].FreeCPU = nil // that is the whole node's, and a pod has the CPUs that it asked for
	}
	return reports, err
}

func (s podSpool) ReadLog(ctx context.Context, attempt model.AttemptID, stream spool.Stream, offset int64) (spool.Chunk, error) {
	return inPod(ctx, s.worker, spool.Chunk{Offset: offset}, func(ctx context.Context) (spool.Chunk, error) {
		return s.Spool.ReadLog(ctx, attempt, stream, offset)
	})
}

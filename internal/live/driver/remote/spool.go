package remote

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// errSpoolVanished is about a spool that was there, and is not on a later stream, as
// when a host empties its scratch disk at boot. Its worker will be seen gone.
var errSpoolVanished = errors.New("the worker's folder is no longer at the site")

// remoteSpool is a spool at the far end. On each new stream it is opened anew, and
// so repeats every report that has not been collected.
type remoteSpool struct {
	driver *Driver
	worker model.WorkerID
	handle remoteHandle

	// These belong to the one caller of Reports.
	readFrom *session
	received int
}

// connect returns no handle if there is no such spool.
func (f *remoteSpool) connect(ctx context.Context) (*session, Handle, error) {
	s, site, err := f.driver.connect(ctx)
	if err != nil {
		return nil, 0, err
	}
	handle, err := f.handle.on(s, func() (Handle, error) {
		return call[Handle](ctx, s, driverService+".Spool", WorkerCall{Driver: site, Worker: f.worker})
	})
	return s, handle, err
}

// await is like connect, but first waits until the host can be reached.
func (f *remoteSpool) await(ctx context.Context) (*session, Handle, error) {
	f.driver.host.await(ctx)
	return f.connect(ctx)
}

func (f *remoteSpool) Post(ctx context.Context, batch spool.Batch) error {
	s, handle, err := f.await(ctx)
	if err == nil && handle == 0 {
		return errSpoolVanished
	} else if err == nil {
		_, err = call[None](ctx, s, spoolService+".Post", PostCall{handle, batch})
	}
	return err
}

func (f *remoteSpool) Reports(ctx context.Context, wait bool) ([]spool.Report, error) {
	for {
		s, handle, err := f.await(ctx)
		switch {
		case err == nil && handle == 0 && wait:
			return nil, errSpoolVanished
		case err != nil || handle == 0:
			return nil, err
		}
		if reports, err := f.next(ctx, s, handle, wait); err != nil || len(reports) > 0 || !wait {
			return reports, err
		}
	}
}

func (f *remoteSpool) next(ctx context.Context, s *session, handle Handle, wait bool) (reports []spool.Report, err error) {
	if f.readFrom != s {
		f.readFrom = s
		f.received = 0
	}
	answer, err := call[[]byte](ctx, s, spoolService+".Reports", ReportsCall{handle, f.received, wait})
	if err == nil {
		err = json.Unmarshal(answer, &reports)
	}
	if err != nil {
		return nil, err
	}
	f.received += len(reports)
	for i := range reports {
		s.translate(&reports[i].Start, &reports[i].End)
	}
	return reports, nil
}

func (f *remoteSpool) ReadLog(ctx context.Context, attempt model.AttemptID, stream spool.Stream, offset int64) (spool.Chunk, error) {
	s, handle, err := f.connect(ctx)
	if err != nil || handle == 0 {
		return spool.Chunk{Offset: offset}, err
	}
	return call[spool.Chunk](ctx, s, spoolService+".ReadLog", LogCall{handle, attempt, stream, offset})
}

// Close does not wait for the far end, which lets go with the stream at the latest.
func (f *remoteSpool) Close() error {
	f.handle.mu.Lock()
	defer f.handle.mu.Unlock()
	if s, handle := f.handle.session, f.handle.handle; handle != 0 {
		go func() { _, _ = call[None](s.ctx, s, spoolService+".Close", handle) }()
	}
	return nil
}

package remote

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/files"
)

// FilesCall asks for a driver's files.
type FilesCall struct {
	Driver  Handle        `cbor:"driver"`
	Request files.Request `cbor:"request"`
}

// Files asks the far driver. While the host is out of reach it waits, so that a
// copy goes on as soon as that is back.
func (d *Driver) Files(ctx context.Context, request files.Request) (files.Answer, error) {
	d.host.await(ctx)
	s, handle, err := d.connect(ctx)
	if err != nil {
		return files.Answer{}, err
	}
	return call[files.Answer](ctx, s, driverService+".Files", FilesCall{handle, request})
}

func (s *drivers) Files(call FilesCall, answer *files.Answer) error {
	return s.all.with(call.Driver, func(d *servedDriver) (err error) {
		*answer, err = d.Files(s.ctx, call.Request)
		if err == nil && call.Request.Op == files.Clean {
			return removeOldBinaries(call.Request.Cleanup, answer)
		}
		return err
	})
}

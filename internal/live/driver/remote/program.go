package remote

import (
	"cmp"
	"context"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// ProgramsCall asks which programs a driver's site lacks.
type ProgramsCall struct {
	Driver   Handle          `cbor:"driver"`
	Programs []spool.Program `cbor:"programs"`
}

// LacksPrograms asks the far driver.
func (d *Driver) LacksPrograms(ctx context.Context, programs []spool.Program) ([]bool, error) {
	s, handle, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	return call[[]bool](ctx, s, driverService+".LacksPrograms", ProgramsCall{handle, programs})
}

func (s *drivers) LacksPrograms(call ProgramsCall, lacks *[]bool) error {
	return s.all.with(call.Driver, func(d *servedDriver) (err error) {
		finder, canFind := d.Driver.(driver.ProgramFinder)
		if !canFind {
			*lacks = make([]bool, len(call.Programs))
			return nil
		}
		for i := range call.Programs {
			call.Programs[i].Dir = cmp.Or(call.Programs[i].Dir, d.folder)
		}
		*lacks, err = finder.LacksPrograms(s.ctx, call.Programs)
		return err
	})
}

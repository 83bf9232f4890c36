package local

import (
	"context"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// LacksPrograms implements driver.ProgramFinder.
func (d *Driver) LacksPrograms(_ context.Context, programs []spool.Program) ([]bool, error) {
	return lacking(programs, ""), nil
}

// LacksPrograms looks along the PATH that the site's setup leaves.
func (h host) LacksPrograms(ctx context.Context, programs []spool.Program) ([]bool, error) {
	if !slices.ContainsFunc(programs, spool.Program.IsSearchedFor) {
		return lacking(programs, ""), nil
	}
	path, isSet, err := h.trySetup(ctx, "PATH")
	if err != nil {
		return nil, err
	}
	if !isSet {
		return lacking(programs, ""), nil
	}
	return lacking(programs, "PATH="+path), nil
}

func lacking(programs []spool.Program, sitePath string) []bool {
	lacks := make([]bool, len(programs))
	for i, program := range programs {
		lacks[i] = runner.LacksProgram(program, sitePath)
	}
	return lacks
}

package slurm

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// LacksPrograms implements driver.ProgramFinder. The nodes may have other software than the
// machine that submits to them, so it answers only for programs in the task's own folder, which they share.
func (d *Driver) LacksPrograms(_ context.Context, programs []spool.Program) ([]bool, error) {
	lacks := make([]bool, len(programs))
	for i, program := range programs {
		lacks[i] = program.IsRelative() && program.Dir != "" && runner.LacksProgram(program, "")
	}
	return lacks, nil
}

package driver

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

// ProgramFinder is a Driver that can look for programs without starting a worker.
type ProgramFinder interface {
	// LacksPrograms says of each program whether the site surely lacks it. Where that cannot be known, it says false.
	LacksPrograms(ctx context.Context, programs []spool.Program) ([]bool, error)
}

package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// resources leaves out open files, since Go has raised that limit before it can be read.
var resources = map[string]int{
	"as": unix.RLIMIT_AS, "core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA,
	"fsize": unix.RLIMIT_FSIZE, "memlock": unix.RLIMIT_MEMLOCK, "nproc": unix.RLIMIT_NPROC, "stack": unix.RLIMIT_STACK,
}

func ownProgram() (string, error) { return os.Executable() }

func (a *Attributes) readPlatform() {
	a.Nice, _ = syscall.Getpriority(syscall.PRIO_PROCESS, 0) // a process may always ask for its own
}

// macOS has none of Linux's further attributes, and Go offers no call for a thread's signal mask there.

func (Attributes) adoptPlatform() {}
func unblockSignals()             {}

// Niceness is the whole process's on macOS, so other attributes always take the helper.

func (Attributes) canLend() bool { return false }
func (Attributes) lend(func())   { panic("attributes cannot be lent on macOS") }

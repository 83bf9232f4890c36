package proc

import "syscall"

// CanSample says that a listing gives neither a process's CPU time nor its memory.
const CanSample = false

// ProportionalMemory returns 0.
func ProportionalMemory(Process) int64 { return 0 }

// PeakReader reads the peak memory of the children that this process reaps.
type PeakReader struct{}

// Peak returns the most bytes that a reaped child, or one that it has reaped, held at once.
func (*PeakReader) Peak(usage *syscall.Rusage) int64 { return usage.Maxrss }

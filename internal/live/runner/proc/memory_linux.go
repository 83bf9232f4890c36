package proc

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// CanSample says that a listing gives each process's CPU time and memory.
const CanSample = true

// ProportionalMemory returns a process's resident bytes, with each shared page divided among
// the processes that share it. Of a process that hides from its owner, it returns them undivided.
func ProportionalMemory(p Process) int64 {
	if share := readKibibytes(fmt.Sprintf("/proc/%d/smaps_rollup", p.PID), "Pss"); share > 0 {
		return share
	}
	return p.Resident
}

// PeakReader reads the peak memory of the children that this process reaps.
type PeakReader struct{ own int64 }

// peakSlack covers the error of the kernel's counts of pages.
const peakSlack = 2 << 20

// Peak returns the most bytes that a reaped child, or one that it has reaped, held at once.
// Linux starts a child's count at the size of its parent, so a count that is no larger than
// this process says nothing, and Peak returns 0 for it.
func (r *PeakReader) Peak(usage *syscall.Rusage) int64 {
	peak := usage.Maxrss << 10
	if peak > r.own+peakSlack {
		r.own = readKibibytes("/proc/self/status", "VmHWM")
	}
	if peak > r.own+peakSlack {
		return peak
	}
	return 0
}

// readKibibytes returns in bytes the value of a line such as "Pss: 12 kB", or 0 if there is none.
func readKibibytes(path, name string) int64 {
	text, _ := os.ReadFile(path) // It is empty if the process has ended.
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	value, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return int64(number(value)) << 10
}

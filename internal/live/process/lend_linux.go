package process

import (
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"github.com/duly-scheduler/duly/internal/spec"
	"golang.org/x/sys/unix"
)

// The helper costs a few milliseconds a task. Most attributes do without it:
// this process can take them on for the moment of a fork.

// harmlessLimits do not hold this process back, however low they are.
var harmlessLimits = []string{"core", "memlock", "msgqueue", "nice", "rss", "rtprio", "rttime"}

// Limits from which on this process has room enough for its own files and stack.
const (
	ampleFiles spec.Amount = 8192
	ampleStack spec.Amount = 1 << 20
)

// canLend reports whether this process can take on attributes that it can reach, and drop them again, without harm.
func (a Attributes) canLend() bool {
	for name, limit := range a.Limits {
		own := Own().Limits[name]
		switch {
		case limit == own:
		case limit.Hard != own.Hard:
			return false
		case name == "nofile":
			// Go takes one below the hard limit for its own doing, and gives a child the inherited limit.
			if limit.Soft.Less(ampleFiles) || limit.Soft == limit.Hard-1 {
				return false
			}
		case name == "stack" && !limit.Soft.Less(ampleStack), slices.Contains(harmlessLimits, name):
		case limit.Soft.Less(own.Soft):
			return false
		}
	}
	return slices.Equal(a.Groups, Own().Groups)
}

// lend runs fork with the attributes in force. Those of a thread cannot all be
// undone, so it runs on a thread of its own, which ends with it.
func (a Attributes) lend(fork func()) {
	for name, limit := range a.Limits {
		if limit != Own().Limits[name] {
			before := swapLimit(resources[name], limit)
			defer swapLimit(resources[name], before)
		}
	}
	if a.OOMScoreAdj != Own().OOMScoreAdj {
		setOOMScoreAdj(a.OOMScoreAdj)
		defer setOOMScoreAdj(Own().OOMScoreAdj)
	}
	onNewThread(func() {
		a.adoptInThread()
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, a.Nice) // the helper has shown that it can be reached
		unblockSignals()
		fork()
	})
}

// onNewThread runs work on a thread that ends with it.
func onNewThread(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		// Go never ends the main thread. While this goroutine holds it, the next gets another.
		defer runtime.UnlockOSThread()
		onNewThread(work)
	}()
	<-done
}

// swapLimit sets a limit and returns the one before. Setrlimit would make Go
// forget the limit on open files that this process began with, which it gives to children.
func swapLimit(resource int, limit spec.Limit) (before spec.Limit) {
	_, _, _ = unix.RawSyscall6(unix.SYS_PRLIMIT64, 0, uintptr(resource), uintptr(unsafe.Pointer(&limit)), uintptr(unsafe.Pointer(&before)), 0, 0)
	return before
}

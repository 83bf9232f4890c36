package proc

import "golang.org/x/sys/unix"

// FileWrittenIn finds no file, since the open files of a process are not read on macOS.
func FileWrittenIn(int, string) string { return "" }

// HeldBySignal reports whether a signal has stopped a process.
func HeldBySignal(pid int) bool {
	const stoppedState = 4 // This is SSTOP in sys/proc.h.
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stoppedState
}

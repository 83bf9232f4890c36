package proc

import "golang.org/x/sys/unix"

const stateStopped = 4

// Stopped reports whether a process is stopped or dead.
func Stopped(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || info.Proc.P_stat == stateStopped || info.Proc.P_stat == stateZombie
}

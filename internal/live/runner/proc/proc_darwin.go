package proc

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Subreaper stands in for Linux's. macOS hands orphans to launchd, so after a
// task's own end only those in its process group are found.
type Subreaper struct{}

// BecomeSubreaper does nothing on macOS.
func BecomeSubreaper() (*Subreaper, error) { return &Subreaper{}, nil }

// Orphans returns the members of a process group.
func (*Subreaper) Orphans(group int) (pids []int) {
	for _, p := range list("kern.proc.pgrp", group) {
		pids = append(pids, p.PID)
	}
	return pids
}

// All lists the living processes.
func All() []Process { return list("kern.proc.all") }

// ReadMachine knows nothing: without the CPU time of a task's processes, duly's own work would pass for load.
func ReadMachine() Machine { return Machine{} }

// ReadHandlers reads how a process takes signals.
func ReadHandlers(pid int) Handlers {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Handlers{}
	}
	return Handlers{Program: unix.ByteSliceToString(info.Proc.P_comm[:]), caught: uint64(info.Proc.P_sigcatch)}
}

// Inspect cannot see a process's transfers or files, so it takes each for a writer.
func Inspect(p Process) Activity { return Activity{Process: p, Writes: "perhaps some file"} }

// TagChildren does nothing, since macOS shows no limits of another process.
func TagChildren(Tag) {}

// ReadTag returns 0.
func ReadTag(int) Tag { return 0 }

// Reserve always succeeds. Only CUDA devices are reserved, and macOS has none.
func Reserve(string) (*os.File, error) { return os.Open(os.DevNull) }

const stateZombie = 5

func list(query string, args ...int) (all []Process) {
	infos, _ := unix.SysctlKinfoProcSlice(query, args...)
	for i := range infos {
		info := &infos[i]
		pid := int(info.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil && pid != 0 && info.Proc.P_stat != stateZombie {
			all = append(all, Process{
				PID: pid, Parent: int(info.Eproc.Ppid), Session: session, Name: unix.ByteSliceToString(info.Proc.P_comm[:]),
				Started: time.Unix(info.Proc.P_starttime.Unix()),
			})
		}
	}
	return all
}

// environment returns the process's arguments too, in the same form.
func environment(pid int) []byte {
	entries, _ := unix.SysctlRaw("kern.procargs2", pid)
	return entries
}

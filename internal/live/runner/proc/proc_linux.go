package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Subreaper makes this process the parent of its orphaned descendants, and lists them.
type Subreaper struct {
	children *os.File // nil where the kernel does not offer the list
	buffer   bytes.Buffer
}

// BecomeSubreaper has orphaned descendants handed to this process, for the rest of its life.
func BecomeSubreaper() (*Subreaper, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, os.NewSyscallError("prctl", err)
	}
	// Orphans go to the main thread.
	children, _ := os.Open(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
	return &Subreaper{children: children}, nil
}

// Orphans returns, without a search of all processes, some that include the
// topmost survivors of a process group's leader: here, all orphans and maybe
// other children. No child may be reaped during the call.
func (s *Subreaper) Orphans(int) (pids []int) {
	s.buffer.Reset()
	_, err := s.children.Seek(0, 0)
	if err == nil {
		_, err = s.buffer.ReadFrom(s.children)
	}
	if err == nil {
		for field := range strings.FieldsSeq(s.buffer.String()) {
			pids = append(pids, number(field))
		}
		return pids
	}
	for _, p := range All() {
		if p.Parent == os.Getpid() {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// The fields of /proc/PID/stat that follow the command's name, and their unit of time.
const (
	statState    = 0
	statParent   = 1
	statSession  = 3
	statCPU      = 11 // four of them: user and system time, its own and its children's
	statThreads  = 17
	statStarted  = 19
	statResident = 21 // in pages
	tick         = 10 * time.Millisecond
)

// All lists the living processes.
func All() []Process {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // every kernel that runs Go has it
	boot := time.Now().Add(-time.Duration(uptime.Nano()))

	var all []Process
	entries, _ := os.ReadDir("/proc") // without it there is nothing to find
	for _, entry := range entries {
		pid := number(entry.Name())
		if pid == 0 {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has just ended
		nameEnd := bytes.LastIndexByte(stat, ')')
		fields := strings.Fields(string(stat[nameEnd+1:]))
		if len(fields) <= statResident || fields[statState] == "Z" && fields[statThreads] == "1" {
			continue
		}
		all = append(all, Process{
			PID: pid, Parent: number(fields[statParent]), Session: number(fields[statSession]),
			Name: string(stat[bytes.IndexByte(stat, '(')+1 : nameEnd]), Busy: fields[statState] == "R" || fields[statState] == "D",
			Started: boot.Add(time.Duration(number(fields[statStarted])) * tick), CPU: ticks(fields[statCPU : statCPU+4]),
			Resident: int64(number(fields[statResident])) * int64(os.Getpagesize()),
		})
	}
	return all
}

// ReadHandlers reads how a process takes signals. Its program is the file that it
// runs, since a script gives its own name to its interpreter's process.
func ReadHandlers(pid int) (handlers Handlers) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		if mask, ok := strings.CutPrefix(line, "SigCgt:"); ok {
			handlers.caught, _ = strconv.ParseUint(strings.TrimSpace(mask), 16, 64)
		}
	}
	if path, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); err == nil {
		handlers.Program = filepath.Base(strings.TrimSuffix(path, " (deleted)"))
	}
	return handlers
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func environment(pid int) []byte {
	entries, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return entries
}

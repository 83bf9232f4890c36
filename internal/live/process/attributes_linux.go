package process

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"github.com/duly-scheduler/duly/internal/spec"
	"golang.org/x/sys/unix"
)

// The limit on file locks is left out. Linux does not enforce it, and a runner tags each task with it.
var resources = map[string]int{
	"as": unix.RLIMIT_AS, "core": unix.RLIMIT_CORE, "cpu": unix.RLIMIT_CPU, "data": unix.RLIMIT_DATA,
	"fsize": unix.RLIMIT_FSIZE, "memlock": unix.RLIMIT_MEMLOCK, "msgqueue": unix.RLIMIT_MSGQUEUE,
	"nice": unix.RLIMIT_NICE, "nofile": unix.RLIMIT_NOFILE, "nproc": unix.RLIMIT_NPROC, "rss": unix.RLIMIT_RSS,
	"rtprio": unix.RLIMIT_RTPRIO, "rttime": unix.RLIMIT_RTTIME, "sigpending": unix.RLIMIT_SIGPENDING, "stack": unix.RLIMIT_STACK,
}

const (
	oomScoreFile     = "/proc/self/oom_score_adj"
	ioPriorityOfTask = 1          // IOPRIO_WHO_PROCESS
	askPersonality   = 0xffffffff // has personality change nothing
	niceBase         = 20         // the kernel returns this minus the niceness
	mostCPUs         = int(unsafe.Sizeof(unix.CPUSet{})) * 8
)

// ownProgram works also after an upgrade has replaced the file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// readPlatform leaves at zero what a sandbox does not let it read.
func (a *Attributes) readPlatform() {
	a.Limits["nofile"] = inheritedFileLimit()
	if priority, err := unix.Getpriority(unix.PRIO_PROCESS, 0); err == nil {
		a.Nice = niceBase - priority
	}
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed)
	for cpu := range mostCPUs {
		if allowed.IsSet(cpu) {
			a.CPUs = append(a.CPUs, cpu)
		}
	}
	if scheduling, err := unix.SchedGetAttr(0, 0); err == nil {
		a.Scheduler, a.SchedulerPriority = int(scheduling.Policy), int(scheduling.Priority)
	}
	a.IOPriority = query(unix.SYS_IOPRIO_GET, ioPriorityOfTask)
	a.Personality = query(unix.SYS_PERSONALITY, askPersonality)
	a.NoNewPrivileges = query(unix.SYS_PRCTL, unix.PR_GET_NO_NEW_PRIVS) == 1
	score, _ := os.ReadFile(oomScoreFile)
	a.OOMScoreAdj, _ = strconv.Atoi(strings.TrimSpace(string(score)))
}

// query returns the result of a system call, or 0 if it fails.
func query(call, argument uintptr) int {
	result, _, errno := unix.RawSyscall6(call, argument, 0, 0, 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(result)
}

// inheritedFileLimit returns the limit on open files that this process began with.
// Go raises it at the start, and tells nobody what it was. It puts the old one
// back before an exec, though, even before one that fails.
func inheritedFileLimit() spec.Limit {
	var raised unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &raised)
	_ = syscall.Exec("", nil, nil)
	return swapLimit(unix.RLIMIT_NOFILE, spec.Limit{Soft: spec.Amount(raised.Cur), Hard: spec.Amount(raised.Max)})
}

func (a Attributes) adoptPlatform() {
	setOOMScoreAdj(a.OOMScoreAdj)
	a.adoptInThread()
}

func setOOMScoreAdj(score int) { _ = os.WriteFile(oomScoreFile, []byte(strconv.Itoa(score)), 0) }

// adoptInThread sets the attributes that each thread has for itself, apart from niceness.
func (a Attributes) adoptInThread() {
	var allowed unix.CPUSet
	for _, cpu := range a.CPUs {
		if cpu >= 0 {
			allowed.Set(cpu)
		}
	}
	if len(a.CPUs) == 0 {
		allowed.Fill()
	}
	_ = unix.SchedSetaffinity(0, &allowed)
	// Niceness is set apart from the policy, so that the refusal of one does not stop the other.
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: uint32(a.Scheduler), Priority: uint32(a.SchedulerPriority), Nice: int32(Own().Nice)}, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_IOPRIO_SET, ioPriorityOfTask, 0, uintptr(a.IOPriority))
	_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, uintptr(a.Personality), 0, 0)
	if a.NoNewPrivileges {
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	}
}

// unblockSignals empties the calling thread's signal mask, which its children inherit.
func unblockSignals() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, new(unix.Sigset_t), nil) }

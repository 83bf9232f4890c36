package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// allocationRole makes Main the first process of a batch job.
const allocationRole = "allocation"

// Prepare makes a shared spool, for a runner that a batch system is to start on
// another host. The error is fs.ErrExist if the spool is there.
func Prepare(dir spool.Dir, setup Setup) error {
	if err := dir.CreateShared(); err != nil {
		return err
	}
	c := config{Setup: setup, Token: rand.Text(), Allocation: true}
	return c.write(dir)
}

// InAllocation turns a command as Launch takes it into the one that a batch job
// runs, with the spool as its last argument. However many do, the spool gets one runner.
func InAllocation(command []string) []string { return append(slices.Clip(command), allocationRole) }

// LogFile returns the file that ReadLog reads.
func LogFile(dir spool.Dir) string { return dir.File(logFile) }

// runAllocation runs a spool's runner, and does at the node what a driver cannot do
// from afar: it kills what the runner leaves, and then notes that it has.
func runAllocation(command []string, dir spool.Dir) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	if err := began.writeNow(dir); err != nil {
		return fmt.Errorf("this allocation is no longer wanted: %w", err)
	}
	err := supervise(ctx, command, dir)
	for giveUp := time.Now().Add(killPatience); killDescendants() && time.Now().Before(giveUp); {
		time.Sleep(killEvery)
	}
	if ctx.Err() != nil {
		return evicted.writeNow(dir)
	}
	return errors.Join(err, left.writeNow(dir))
}

func supervise(ctx context.Context, command []string, dir spool.Dir) error {
	if _, err := proc.BecomeSubreaper(); err != nil {
		return err
	}
	// The file is not locked: no driver tests the lock from another host, and some cluster file systems refuse locks.
	lock, err := os.OpenFile(dir.File(lockFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	cmd := exec.CommandContext(ctx, command[0], slices.Concat(command[1:], []string{string(dir)})...)
	cmd.Stderr, cmd.ExtraFiles = os.Stderr, []*os.File{lock}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that its tasks may save
	if err = cmd.Run(); err != nil {
		select { // the runner may have had the batch system's signal first
		case <-ctx.Done():
		case <-time.After(successDelay):
		}
	}
	return err
}

// killDescendants reports whether there were any. It spares a daemon that a task has started.
func killDescendants() bool {
	family := proc.Tree(proc.All(), func(p proc.Process) bool { return p.Parent == os.Getpid() && proc.ReadTag(p.PID) != proc.DaemonTag })
	signalAll(family, syscall.SIGKILL)
	return len(family) > 0
}

// A batch system ends a job by signalling all its processes, in any order. So a
// task's end is believed only once the runner has outlived it by this much.
// Otherwise an eviction would cost a retry, or pass for success if the task
// exits 0 on SIGTERM.
const (
	successDelay = 50 * time.Millisecond
	failureDelay = 500 * time.Millisecond
)

// endDelay returns how long to hold back the end of a process.
func (c *config) endDelay(status syscall.WaitStatus) time.Duration {
	switch {
	case !c.Allocation:
		return 0
	case status.Exited() && status.ExitStatus() == 0:
		return successDelay
	default:
		return failureDelay
	}
}

// allocatedGPUs names the n devices that the batch system has granted. Where it
// names none, it is taken to hide the others.
func allocatedGPUs(n int) []string {
	devices := strings.Fields(strings.ReplaceAll(os.Getenv("CUDA_VISIBLE_DEVICES"), ",", " "))
	if len(devices) < n {
		devices = nil
		for i := range n {
			devices = append(devices, strconv.Itoa(i))
		}
	}
	return devices[:n]
}

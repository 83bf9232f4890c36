package kube

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/runner"
	"github.com/duly-scheduler/duly/internal/live/spool"
)

// waitScript is what a pod starts with. It is given the workdir and the far
// end's role, waits ten minutes for the file that names a runner, and then becomes RunInit.
const waitScript = `trap 'exit 143' TERM
waited=0
until [ -s "$0/runner" ]; do
	[ $((waited += 1)) -le 600 ] || { echo "duly sent no runner within ten minutes"; exit 1; }
	sleep 1 || { echo "` + imageNeeds + `"; exit 1; }
done
{ read -r duly; read -r spool; } <"$0/runner"
exec "$duly" "$1" "$spool"`

// announceRunner turns a command that starts a runner into one that first writes the file that waitScript waits for.
func announceRunner(workdir string, command []string) []string {
	const script = `for spool; do :; done; printf '%s\n' "$1" "$spool" >"$0/runner" && exec "$@"`
	return append([]string{"/bin/sh", "-c", script, workdir}, command...)
}

const (
	initPoll = 200 * time.Millisecond
	// How long a pod without a runner stays for its results and logs to be collected.
	maxLinger     = 24 * time.Hour
	evictedLinger = 2 * time.Second
)

// RunInit is a pod's first process once it has a runner, and the pod ends with it.
// Kubernetes signals only this process, so it passes an eviction on.
func RunInit(dir spool.Dir) error {
	evicted, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	for told := false; alive(dir); time.Sleep(initPoll) {
		if pid := runner.PID(dir); !told && pid > 0 && evicted.Err() != nil {
			_ = runner.NoteEviction(dir) // On a full disk this fails, and the eviction looks like a crash.
			told = syscall.Kill(pid, syscall.SIGTERM) == nil
		}
		reap()
	}
	for deadline := time.Now().Add(maxLinger); uncollected(dir) && time.Now().Before(deadline); reap() {
		if !backoff.Sleep(evicted, time.Second) {
			time.Sleep(evictedLinger)
			break
		}
	}
	return context.Cause(evicted)
}

func alive(dir spool.Dir) bool {
	_, alive, err := runner.Alive(dir)
	return alive || err != nil && !errors.Is(err, os.ErrNotExist)
}

// reap collects the exit status of orphaned processes, which become children of the pod's first process.
func reap() {
	for pid := 1; pid > 0; {
		pid, _ = syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	}
}

func uncollected(dir spool.Dir) bool {
	s, err := dir.Open()
	if err != nil {
		return false // The worker was released.
	}
	defer s.Close()
	reports, _ := s.Reports(context.Background(), false)
	return slices.ContainsFunc(reports, func(r spool.Report) bool { return r.Kind == spool.Started || r.Kind == spool.Ended })
}

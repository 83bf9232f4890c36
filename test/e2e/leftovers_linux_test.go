package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestOutputBehindAProcessSubstitutionIsWhole(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.duly("run", "--wait", "--", "bash", "-c", "seq 1500000 > >(sort -r | gzip > s.gz)")
	text, err := exec.Command("gzip", "-dc", filepath.Join(u.dir, "s.gz")).Output()
	if lines := strings.Count(string(text), "\n"); err != nil || lines != 1500000 {
		t.Errorf("the file has %d lines: %v", lines, err)
	}
}

func TestWaitAndShowNameWhatWasKilled(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(2))
	const message = "duly killed what it left running: sleep"
	said := u.start("run", "--wait", "--array", "1-3", "--", "sh", "-c", "[ {i} = 1 ] || exec sleep 1000 &").exits(0).stderr.String()
	if !strings.Contains(said, "Task 1.2 and 1 more: "+message) {
		t.Errorf("wait said %q", said)
	}
	if shown := u.duly("show", "1"); strings.Count(shown, message) != 2 {
		t.Errorf("show said %q", shown)
	}
}

func TestDaemonThatATaskStartsIsNotItsLeftover(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.submit("--", "sh", "-c", "echo $$ >pid; "+gate+"; duly daemon start --json >status")
	task := u.pids("pid", 1)[0]
	u.duly("daemon", "stop")
	u.touch("go")
	u.until("the task has exited", func() bool { return !alive(task) })
	started := decode[api.Status](u, strings.Join(u.lines("status"), " ")).PID

	u.duly("wait", "1")
	u.signalRunners(syscall.SIGTERM)
	if message := u.show("1").Attempts[0].Message; message != nil || u.daemon() != started {
		t.Errorf("the daemon did not outlive the task and its runner:\n%s", u.duly("show", "1"))
	}
}

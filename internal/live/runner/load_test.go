package runner

import (
	"math"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestFreeShare(t *testing.T) {
	// Each case is one second on 8 CPUs. busy and own are in CPUs.
	for name, c := range map[string]struct {
		claimed         int
		busy, own, want float64
	}{
		"idle":                            {8, 0, 0, 1},
		"full of duly's own tasks":        {8, 8, 8, 1},
		"a little noise":                  {8, 8, 7.5, 1},
		"others take two":                 {8, 8, 6, 0.75},
		"others stay in the rest":         {2, 8, 2, 1},
		"others reach into duly's part":   {4, 5, 0, 0.75},
		"sites claim more than there is":  {16, 2, 0, 0.75},
		"others fill it: 8 CPUs among 16": {8, 8, 0, 0.5},
		"others fill it: 8 CPUs among 10": {2, 8, 0, 0.8},
	} {
		seconds := func(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
		before := usage{proc.Machine{CPUs: 8, Busy: time.Hour, Total: time.Hour}, map[int]time.Duration{1: time.Minute, 2: time.Minute}, c.claimed}
		// One runner has left, and another has come.
		after := usage{
			proc.Machine{CPUs: 8, Busy: time.Hour + seconds(c.busy), Total: time.Hour + seconds(8)},
			map[int]time.Duration{1: time.Minute + seconds(c.own/2), 3: seconds(c.own / 2)},
			c.claimed,
		}
		if got := after.freeSince(before); got == nil || math.Abs(*got-c.want) > 1e-9 {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		if after.freeSince(usage{}) != nil {
			t.Errorf("%s: one reading gives a sample", name)
		}
	}
}

func TestOnlyRunnersOfOneDaemonAreOwnWork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("load is measured on Linux only")
	}
	// Each stands in for a runner whose CPU time is all in children that have ended.
	start := func(dir spool.Dir, cpus int) int {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "while :; do (i=0; while [ $i -lt 999 ]; do i=$((i+1)); done); done")
		cmd.Env, cmd.SysProcAttr = []string{proc.MarkVar + "=" + string(dir)}, &syscall.SysProcAttr{Setsid: true}
		c := config{Setup: Setup{Size: model.Resources{CPUs: cpus}}}
		for _, err := range []error{dir.Create(), c.write(dir), cmd.Start()} {
			if err != nil {
				t.Fatal(err)
			}
		}
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd.Process.Pid
	}
	spools := spool.Dir(t.TempDir())
	dir := spool.Dir(spools.File("1"))
	self, sibling := start(dir, 1), start(spool.Dir(spools.File("2")), 2)
	start(spool.Dir(spools.File("stranger/1")), 4)

	const enough = 100 * time.Millisecond
	u := readUsage(dir)
	for giveUp := time.Now().Add(time.Minute); min(u.runners[self], u.runners[sibling]) < enough; u = readUsage(dir) {
		time.Sleep(20 * time.Millisecond)
		if time.Now().After(giveUp) {
			t.Fatalf("the usage stays at %+v", u)
		}
	}
	if len(u.runners) != 2 || u.claimed != 3 || u.CPUs != runtime.NumCPU() || u.Busy < 2*enough || u.Busy >= u.Total {
		t.Errorf("the usage is %+v", u)
	}
}

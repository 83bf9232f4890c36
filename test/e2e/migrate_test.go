package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// train submits the shell example.
func (u *user) train() {
	u.t.Helper()
	u.duly("run", "--checkpoint", "USR1", "--takes", "10h", "--", "sh", "-c", "exec "+u.example("checkpoint.sh"))
}

func (u *user) awaitTraps() {
	u.t.Helper()
	u.until("it has set its traps", func() bool { return len(u.inState("spools/files-*/*/*.saves/work/pid")) > 0 })
}

// wantMovedOnce waits for job 1, which must have gone on from a save, and not from the beginning.
func (u *user) wantMovedOnce(from, to model.SiteName) (first, second api.Attempt) {
	u.t.Helper()
	u.wantUnbroken()
	attempts, steps := u.show("1").Attempts, u.resumptions()
	if len(attempts) != 2 || attempts[0].Outcome != model.Moved || attempts[0].Site != from || attempts[1].Site != to || len(steps) != 1 || steps[0] == 0 {
		u.t.Fatalf("it resumed at the steps %v, in the attempts %+v", steps, attempts)
	}
	return attempts[0], attempts[1]
}

func TestAHSWDGMigratesToAFasterIdleSite(t *testing.T) {
	t.Parallel()
	u := newUserOf(t, "ahswdg", "[sites.slow]\ncpus = 1\n")
	u.train()
	u.awaitTraps()
	u.touch("go")
	u.duly("site", "add", "local", "fast", "--cpus", "1", "--speed", "50")
	u.wantMovedOnce("slow", "fast")
}

func TestDefaultPolicySuspendsForAnUrgentJob(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.duly("run", "--no-pause", "--checkpoint", "USR1", "--takes", "10h", "--", "sh", "-c", "exec "+u.example("checkpoint.sh"))
	u.awaitTraps()
	u.duly("run", "--by", "100m", "--takes", "1h", "--wait", "--", "touch", "go")
	first, second := u.wantMovedOnce("local", "local")
	if urgent := u.show("2").Attempts[0]; urgent.Start.Before(first.End.Time) || urgent.End.After(second.Start.Time) {
		t.Errorf("the urgent job ran as %+v, which is not between %+v and %+v", urgent, first, second)
	}
}

// Four faults halve ten minutes four times. Had none of them counted, no save would come within the test's patience.
func TestDHCSavesSoonerAfterFaults(t *testing.T) {
	t.Parallel()
	u := newUserOf(t, "dhc", cpus(1))
	u.train()
	interval := 10 * time.Minute
	for try := 1; ; try++ {
		u.until("it runs", func() bool { return len(u.show("1").Attempts) == try })
		if stated := *u.sites()[0].CheckpointEvery; stated != interval.Seconds() {
			t.Fatalf("after %d faults the interval is %gs, want %v", try-1, stated, interval)
		}
		if try == 5 {
			break
		}
		// A task whose runner is killed a fourth time is taken for the cause, so the last fault is a logout.
		fault := syscall.SIGKILL
		if try == 4 {
			fault = syscall.SIGHUP
		}
		u.signalRunners(fault)
		interval /= 2
	}
	var last api.Attempt
	u.until("it has saved", func() bool {
		if len(u.inState("checkpoints/1/1/[0-9]*")) > 0 { // cheaper than asking, over so long a wait
			last = u.show("1").Attempts[4]
		}
		return len(last.Saves) > 0
	})
	after := last.Saves[0].At.Sub(last.Start.Time)
	t.Logf("its first save came after %v", after)
	if after < interval || last.Saves[0].Signalled == nil {
		t.Errorf("it saved after %v, with an interval of %v: %+v", after, interval, last.Saves[0])
	}
	u.duly("cancel", "1")
}

// The daemon dies while the task is yet to save, and the move's client with it.
func TestMoveSurvivesARestart(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoSites(1))
	u.duly("run", "--checkpoint", "USR1", "--checkpoint-every", "1h", "--site", "a", "--", "sh", "-c",
		`[ -z "$DULY_RESUME_DIR" ] || exec cat "$DULY_RESUME_DIR/site"
		trap 'echo $$ >asked; `+gate+`; cd "$DULY_SAVE_DIR"; mkdir 1; echo $DULY_SITE >1/site; mv 1 1.saved' USR1
		echo $$ >"$DULY_PID_FILE"; while sleep 0.05; do :; done`)
	u.awaitTraps()
	move := u.start("move", "1", "--to", "b")
	u.pids("asked", 1)
	u.kill(move.Process.Pid)
	_ = move.Wait()
	u.kill(u.daemon())
	u.touch("go")
	u.duly("wait", "1")
	if job, saved := u.show("1"), u.duly("logs", "1"); len(job.Attempts) != 2 || job.Attempts[1].Site != "b" || saved != "a\n" {
		t.Errorf("it resumed from %q, in the attempts %+v", saved, job.Attempts)
	}
}

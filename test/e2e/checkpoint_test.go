package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// The examples step the generator of Park and Miller, who give its 10,000th value.
const unbroken = "399268537\n"

// example returns shell that runs an example, which crawls unless the file "go" is there when it starts.
func (u *user) example(name string) string {
	path, err := filepath.Abs(filepath.Join(root, "examples", name))
	u.check(err)
	return fmt.Sprintf("'%s' 10000 $([ -e go ] || echo 0.05)", path)
}

// awaitSave waits until the job's last attempt is the given one, and has a save that is home.
func (u *user) awaitSave(try int) (last api.Attempt) {
	u.t.Helper()
	u.until(fmt.Sprint("attempt ", try, " has saved"), func() bool {
		attempts := u.show("1").Attempts
		if len(attempts) >= try {
			last = attempts[len(attempts)-1]
		}
		return len(last.Saves) > 0
	})
	return last
}

func (u *user) signalRunners(signal syscall.Signal) {
	pids := runners(u.home)
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
	u.until("the runners are gone", func() bool { return !slices.ContainsFunc(pids, alive) })
}

func (u *user) inState(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(u.home.State, pattern))
	u.check(err)
	return paths
}

func (u *user) remove(name string) { u.check(os.RemoveAll(filepath.Join(u.dir, name))) }

// wantUnbroken waits for job 1, which must give the examples' result and leave no checkpoint behind.
func (u *user) wantUnbroken() {
	u.t.Helper()
	u.duly("wait", "1")
	if got := u.duly("logs", "1"); got != unbroken {
		u.t.Errorf("the result is %q, want %q", got, unbroken)
	}
	u.until("the checkpoints are gone", func() bool {
		return len(u.inState("checkpoints/*"))+len(u.inState("spools/files-*/*/*")) == 0
	})
}

// resumptions returns the step that each of job 1's later attempts went on from.
func (u *user) resumptions() (steps []int) {
	for _, log := range decode[[]struct{ Stderr string }](u, u.duly("logs", "1", "--all", "--json")) {
		if rest, ok := strings.CutPrefix(log.Stderr, "resumed at step "); ok {
			step, err := strconv.Atoi(strings.Fields(rest)[0])
			u.check(err)
			steps = append(steps, step)
		}
	}
	return steps
}

func TestCheckpointSignalReachesTheTrainer(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(2))
	// This wrapper looks as if it caught USR1, and would die of it.
	u.duly("run", "--checkpoint", "USR1", "--checkpoint-every", "50ms", "--", "bash", "-c", "trap 'echo over >>exits' EXIT; "+u.example("checkpoint.py"))
	u.duly("run", "--", "sh", "-c", "trap 'echo signal >>heard' USR1; echo ${DULY_SAVE_DIR-none} >>heard; "+gate)
	u.until("three saves are made", func() bool { return len(u.awaitSave(1).Saves) >= 3 })
	attempt := u.awaitSave(1)
	save := attempt.Saves[len(attempt.Saves)-1]
	if attempt.Try != 1 || !strings.HasPrefix(save.Signalled.Program, "python") || !alive(save.Signalled.PID) || save.Size == 0 || *save.Took <= 0 {
		t.Errorf("attempt %d has the save %+v, by %+v", attempt.Try, save, save.Signalled)
	}
	if shown, want := u.duly("show", "1"), fmt.Sprintf("(pid %d)", save.Signalled.PID); !strings.Contains(shown, want) {
		t.Errorf("%q is not in:\n%s", want, shown)
	}
	u.touch("go")
	u.duly("wait", "2")
	if heard, exits := u.lines("heard"), u.lines("exits"); !slices.Equal(heard, []string{"none"}) || len(exits) > 0 {
		t.Errorf("the job that did not opt in heard %q, and the wrapper exited %d times", heard, len(exits))
	}
	u.signalRunners(syscall.SIGTERM)
	u.wantUnbroken()
}

// slowMove stands in for mv, with which the shell example ends a save. It can hang, or make the save slow to copy.
const slowMove = `#!/bin/sh
if [ -e stall ]; then echo spoilt >"$1/state"; echo stalled >stalled; exec sleep 600; fi
if [ -e heavy ]; then (cd "$1" && touch $(seq 300)); fi
exec /bin/mv "$@"
`

func TestCheckpointThroughTenPreemptions(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.check(os.WriteFile(filepath.Join(u.dir, "move"), []byte(slowMove), 0o700))
	u.duly("run", "--checkpoint", "USR1", "--checkpoint-every", "100ms", "--", "sh", "-c",
		`mkdir -p bin; cp move bin/mv; PATH=$PWD/bin:$PATH exec `+u.example("checkpoint.sh"))

	warned := func() { u.signalRunners(syscall.SIGTERM) }
	sudden := func() { u.signalRunners(syscall.SIGKILL) }
	midSave := func() {
		u.touch("stall")
		u.until("a save hangs", func() bool { return len(u.lines("stalled")) > 0 })
		u.remove("stall")
		u.remove("stalled")
		sudden()
	}
	// The daemon dies with a copy half made, and then the runner. The site's own copy may go too.
	midCopy := func(siteLosesIt bool) {
		u.touch("heavy")
		copying := func() bool { return len(u.inState("checkpoints/1/1/.duly-part-*/content/*/1")) > 0 }
		for caught := false; !caught; caught = copying() {
			daemon := u.daemon()
			u.until("a copy is under way", copying)
			u.kill(daemon)
		}
		u.remove("heavy")
		sudden()
		if siteLosesIt {
			u.check(os.RemoveAll(filepath.Join(u.home.Spools(), "files-local")))
		}
	}
	resumedCopy, lostCopy := func() { midCopy(false) }, func() { midCopy(true) }
	for i, preempt := range []func(){warned, sudden, midSave, resumedCopy, warned, midSave, lostCopy, sudden, midSave, warned} {
		u.awaitSave(i + 1)
		if i == 9 {
			u.touch("go")
		}
		preempt()
	}
	u.wantUnbroken()
	// An attempt that finishes just after its first save is resumed once more, since it may have stopped because of that save.
	steps := u.resumptions()
	if len(steps) < 10 || !slices.IsSorted(steps) || len(slices.Compact(slices.Clone(steps[:10]))) != 10 {
		t.Errorf("the attempts resumed at the steps %v, want ten that grow", steps)
	}
	for _, attempt := range u.show("1").Attempts {
		if attempt.Try > 10 && attempt.Outcome != model.Moved && attempt.Outcome != model.Done {
			t.Errorf("attempt %d was %s, after the last preemption", attempt.Try, attempt.Outcome)
		}
	}
}

// No save is due, so the one that the job goes on from is the eviction's. The site's disk then goes, as a pod's does.
func TestCheckpointOnEviction(t *testing.T) {
	t.Parallel()
	const save = `mkdir "$DULY_SAVE_DIR/1"; echo kept >"$DULY_SAVE_DIR/1/state"; mv "$DULY_SAVE_DIR/1" "$DULY_SAVE_DIR/1.saved"`
	for name, flags := range map[string][]string{
		"USR1": {"--checkpoint", "USR1", "--checkpoint-every", "1h"},
		"TERM": {"--checkpoint", "self"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, cpus(1))
			u.duly(slices.Concat([]string{"run"}, flags, []string{"--", "sh", "-c", `[ -z "$DULY_RESUME_DIR" ] || exec cat "$DULY_RESUME_DIR/state"
				trap '` + save + `; exit 0' ` + name + `; echo $$ >"$DULY_PID_FILE"; echo $$ >pid; ` + gate})...)
			u.pids("pid", 1)
			shelves := u.inState("spools/files-local/*/*.saves")
			u.signalRunners(syscall.SIGTERM)
			u.check(os.RemoveAll(shelves[0]))
			u.duly("wait", "1")
			if attempts, result := u.show("1").Attempts, u.duly("logs", "1"); len(attempts) != 2 || attempts[0].Outcome != model.Lost || result != "kept\n" {
				t.Errorf("the result is %q, after the attempts %+v", result, attempts)
			}
		})
	}
}

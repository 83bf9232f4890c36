package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// twoApart is two sites on this machine whose tasks run among copies.
const twoApart = "[sites.a]\ncpus = 1\nshared = false\n[sites.b]\ncpus = 1\nshared = false\n"

func (u *user) awaitBlockedCopy(cause string) {
	u.until("the copy waits", func() bool { return strings.Contains(u.duly("show", "1"), cause) })
}

// expectOneRun waits for job 1, whose script adds a line to the file runs.
func (u *user) expectOneRun() {
	u.duly("wait", "1")
	if runs, attempts := u.lines("runs"), u.show("1").Attempts; len(runs) != 1 || len(attempts) != 1 || attempts[0].Outcome != model.Done {
		u.t.Errorf("the task ran %d times, in the attempts %+v", len(runs), attempts)
	}
}

func TestBlockedCopyIsTriedAgainWithoutARerun(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoApart)
	obstacle := filepath.Join(u.dir, "out", "result")
	u.check(os.MkdirAll(filepath.Dir(obstacle), 0o700))
	u.submit("--retries", "2", "--out", "out/", "--", "sh", "-c", `echo run >>"$0/runs"; mkdir "$0/out/result"; echo 42 >out/result`, u.dir)
	const cause = "is a folder; move that away"
	u.awaitBlockedCopy(cause)
	u.expectIn(u.duly("why", "1"), cause)

	u.kill(u.daemon())
	waiting := u.start("wait", "1")
	u.until("wait gives the cause", func() bool { return strings.Contains(waiting.stderr.String(), cause) })
	u.check(os.Remove(obstacle))
	waiting.exits(0)
	u.expectOneRun()
	if got := u.lines("out/result"); !slices.Equal(got, []string{"42"}) {
		t.Errorf("the output is %q", got)
	}
}

func TestBlockedCopyOfADeadRunnerHoldsUpNoOtherTask(t *testing.T) {
	t.Parallel()
	u := newUser(t, "[sites.a]\ncpus = 2\nshared = false\n")
	u.submit("--out", "result", "--", "sh", "-c", `mkdir "$0/result"; echo 42 >result`, u.dir)
	u.awaitBlockedCopy("move that away")
	u.kill(runners(u.home)[0])
	u.duly("run", "--out", "other", "--wait", "--", "touch", "other")
	u.start("wait", "1").exits(1)
	u.duly("fetch", "1", "--to", "elsewhere")
	if got := u.lines("elsewhere/result"); !slices.Equal(got, []string{"42"}) {
		t.Errorf("the output is %q", got)
	}
}

func TestOutputsOfABlockedCopyCanBeFetchedElsewhere(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoApart)
	u.submit("--out", "result", "--", "sh", "-c", `mkdir "$0/result"; echo 42 >result`, u.dir)
	u.awaitBlockedCopy("move that away")
	u.duly("cancel", "1")
	u.start("wait", "1").exits(6)
	u.duly("fetch", "1", "--to", "elsewhere")
	if got := u.lines("elsewhere/result"); !slices.Equal(got, []string{"42"}) {
		t.Errorf("the output is %q", got)
	}
}

func TestFilesOfALostAttemptOutlastItsWorker(t *testing.T) {
	t.Parallel()
	u := newUser(t, "[sites.a]\ncpus = 1\nshared = false\n")
	u.submit("--out", "result", "--", "sh", "-c", `echo $DULY_ATTEMPT >result; echo run >>"$0/runs"; [ $DULY_ATTEMPT != 1 ] || sleep 600`, u.dir)
	u.until("the task has written", func() bool { return len(u.lines("runs")) == 1 })
	folder := filepath.Dir(u.inState("spools/files-a/[0-9]*/1")[0])
	u.kill(runners(u.home)[0])
	u.duly("wait", "1")
	u.until("the first worker's folder is gone", func() bool {
		_, err := os.Stat(folder)
		return os.IsNotExist(err)
	})
	u.duly("fetch", "1", "--to", "lost")
	if lost, home := u.lines("lost/result"), u.lines("result"); !slices.Equal(lost, []string{"1"}) || !slices.Equal(home, []string{"2"}) {
		t.Errorf("the lost attempt left %q, and the rerun brought %q", lost, home)
	}
}

func TestFetchFromElsewhereIsForAdmins(t *testing.T) {
	t.Parallel()
	u := newUser(t, twoApart)
	server := u.listen(onLoopback)
	u.start("run", "--out", "result", "--wait", "--", "sh", "-c", "echo half >log; false").exits(1)
	as := func(role api.Role) *user {
		return u.with("DULY_SERVER="+server, "DULY_TOKEN="+u.token(string(role), role))
	}
	u.expectIn(as(api.View).start("fetch", "1", "--to", "viewed").exits(2).stderr.String(), "needs the role admin")
	as(api.Admin).duly("fetch", "1", "--to", "got")
	if viewed, got := u.lines("viewed/log"), u.lines("got/log"); len(viewed) != 0 || !slices.Equal(got, []string{"half"}) {
		t.Errorf("the viewer got %q, and the admin %q", viewed, got)
	}
}

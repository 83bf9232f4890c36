package e2e

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func TestHistoryEarnsAPromise(t *testing.T) {
	t.Parallel()
	u := newUser(t, "")
	for run := range 10 {
		job := u.submit("--by", "10m", "--wait", "--", "sleep", "0.05")
		if run == 0 && (job.Verdict.Promised || job.Verdict.Chance != nil || job.State != model.JobDone) {
			t.Errorf("with no history the job is %s, with %+v", job.State, job.Verdict)
		}
	}
	u.kill(u.daemon()) // what was learned lasts
	verdict := u.submit("--by", "10m", "--", "sleep", "0.05").Verdict
	if !verdict.Promised || *verdict.Chance < 0.95 || *verdict.Basis != "10 earlier runs" || !verdict.Expect.Known() {
		t.Errorf("after ten runs the verdict is %+v", verdict)
	}
	if other := u.submit("--by", "10m", "--dry-run", "--", "echo", "9").Verdict; other.Chance != nil {
		t.Errorf("another command has the verdict %+v", other)
	}
}

func TestRejectionNamesADeadlineThatWouldDo(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	for _, name := range []string{"idle", "behind a promise"} {
		ask := func(by string) *process {
			return u.start("run", "--by", by, "--takes", "10m", "--require-promise", "--", "sleep", "600")
		}
		before := len(decode[[]api.Job](u, u.duly("ls", "--json")))
		rejected := ask("1m").exits(3)
		if jobs := decode[[]api.Job](u, u.duly("ls", "--json")); len(jobs) != before || rejected.stdout.String() != "" {
			t.Errorf("%s: a rejected job printed %q, and left %d jobs", name, rejected.stdout.String(), len(jobs))
		}
		by := regexp.MustCompile(`--by (\S+)`).FindStringSubmatch(rejected.stderr.String())
		if by == nil {
			t.Fatalf("%s: no deadline is named in:\n%s", name, rejected.stderr.String())
		}
		ask(by[1]).exits(0)
	}
}

func TestEachCommandThatWhyAdvisesLiftsTheRisk(t *testing.T) {
	t.Parallel()
	for i, verb := range []string{"set", "cancel"} {
		u := newUser(t, cpus(1))
		u.submit("--no-pause", "--takes", "1h", "--", "sleep", "600")
		verdict := u.submit("--by", "30m", "--takes", "10m", "--", "sleep", "601").Verdict
		why := decode[api.Explanation](u, u.duly("why", "2", "--json"))
		if !why.Job.Outlook.AtRisk || len(why.Remedies) != 2 {
			t.Fatalf("it says:\n%s", u.duly("why", "2"))
		}
		remedy := why.Remedies[i]
		words := strings.Fields(remedy.Command)
		u.duly(words[1:]...)
		const drift = 0.01
		if job := u.show("2"); words[1] != verb || job.Outlook.AtRisk || *job.Outlook.Chance < *remedy.Chance-drift {
			t.Errorf("`%s` was to give a chance of %.2f:\n%s", remedy.Command, *remedy.Chance, u.duly("show", "2"))
		} else if !reflect.DeepEqual(job.Verdict, verdict) {
			t.Errorf("the verdict went from %+v to %+v", verdict, job.Verdict)
		}
		// Having no promise, it is told how to get one.
		if _, advice, found := strings.Cut(u.duly("show", "2"), "judged anew with duly "); found {
			u.duly(strings.Fields(advice)[:4]...)
		}
		if !u.show("2").Promised {
			t.Errorf("after `%s` it has no promise:\n%s", remedy.Command, u.duly("show", "2"))
		}
	}
}

func TestWaitWarnsWhenAPromiseComesToBeAtRisk(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	// It gets no further than a fiftieth of the way, which within seconds is too slow.
	waiter := u.start("run", "--by", "2m", "--takes", "1s", "--wait", "--", "sh", "-c", `echo 1/50 > "$DULY_PROGRESS"; `+gate)
	u.until("it warns", func() bool { return strings.Contains(waiter.stderr.String(), "Job 1 is at risk: ") })
	u.matches(u.duly("ls"), ` running .*\d  at risk, `)
	u.touch("go")
	if job := u.show("1"); !job.Verdict.Promised || strings.Count(waiter.exits(0).stderr.String(), "is at risk") != 1 {
		t.Errorf("the verdict is %+v, and wait said:\n%s", job.Verdict, waiter.stderr.String())
	}
}

// block keeps a user's one CPU busy until the file "go" exists.
func (u *user) block() {
	u.submit("--no-pause", "--takes", "1m", "--", "sh", "-c", "echo $$ > blocker; "+gate)
	u.pids("blocker", 1)
}

func TestSoonerDeadlineOvertakes(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.block()
	for _, by := range []string{"3h", "2h", "1h"} {
		u.submit("--by", by, "--takes", "1m", "--", "sh", "-c", "echo "+by+" >> order")
	}
	u.touch("go")
	u.duly("wait", "2", "3", "4")
	if order := u.lines("order"); !slices.Equal(order, []string{"1h", "2h", "3h"}) {
		t.Errorf("jobs ran in the order %v", order)
	}
}

func TestNewJobDoesNotBreakAPromise(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(1))
	u.block()
	// Either fits by its deadline, but not both.
	first := u.submit("--by", "100m", "--takes", "55m", "--", "sh", "-c", "echo first >> order")
	second := u.submit("--by", "99m", "--takes", "55m", "--", "sh", "-c", "echo second >> order")
	if !first.Verdict.Promised || second.Verdict.Promised || *second.Verdict.Cause != model.BreaksPromise {
		t.Fatalf("the verdicts are\n%s%s", u.duly("show", "2"), u.duly("show", "3"))
	}
	if job := u.show("2"); !job.Promised || job.Outlook.AtRisk {
		t.Errorf("the promise is at risk:\n%s", u.duly("show", "2"))
	}
	u.touch("go")
	u.duly("wait", "2", "3")
	if order := u.lines("order"); !slices.Equal(order, []string{"first", "second"}) {
		t.Errorf("jobs ran in the order %v", order)
	}
}

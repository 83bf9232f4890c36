package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// printSettings is a program that prints what it has inherited.
const printSettings = `#!/bin/sh
umask; nice; ionice; grep -v locks /proc/self/limits; cat /proc/self/oom_score_adj /proc/self/personality
grep Cpus_allowed_list /proc/self/status; chrt -p $$ | cut -d: -f2
`

// shell runs a script of the user's, and returns all that it prints.
func (u *user) shell(script string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), "bash", "-ec", script)
	cmd.Dir, cmd.Env = u.dir, u.env
	printed, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return string(printed)
}

func TestProcessSettingsComeFromTheSubmitter(t *testing.T) {
	t.Parallel()
	// Any account can undo each of these.
	const undoable = `umask 002; ulimit -S -n 100 -s 4000 -c 7 -t 9000; echo 700 > /proc/self/oom_score_adj
		taskset -c "$(grep -Po 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)" ionice -c 3 chrt -b 0 `
	const strict = `umask 077; ulimit -n 200 -v 64000000; ulimit -S -s 5000; echo 800 > /proc/self/oom_score_adj; nice -n 3 ionice -c 2 -n 6 `
	u := newUser(t, cpus(1))
	u.check(os.WriteFile(filepath.Join(u.dir, "settings.txt"), []byte(printSettings), 0o600))
	u.shell("install settings.txt settings; " + undoable + "env --ignore-signal=HUP,INT,TSTP --block-signal=USR1 duly daemon start")

	for i, prefix := range []string{"", strict, undoable} {
		job := fmt.Sprint(i + 1)
		u.shell(prefix + "duly run --wait -- ./settings")
		if got, want := u.duly("logs", job), u.shell(prefix+"./settings"); got != want {
			t.Errorf("submitted under %q, the task has\n%s\nwant\n%s", prefix, got, want)
		}
	}
	u.duly("run", "--wait", "--", "grep", "^Sig[BI]", "/proc/self/status")
	u.expectIn(u.duly("logs", "4"), "SigBlk:\t0000000000000000", "SigIgn:\t0000000000000000")
	u.expectIn(u.start("run", "--wait", "--", "./settings.txt").exits(1).stderr.String(), "is not executable")

	// The folders that duly makes have the umask too, and so has a retry from another shell.
	u.shell(strict + "duly run --wait --out made/out -- sh -c 'test -e mended && touch made/out' || touch mended")
	u.shell("umask 000; duly retry 6 --wait")
	u.expectIn(u.shell("stat -c '%n %a' made made/out"), "made 700\nmade/out 600\n")

	caller := u.visitor(u.listen(onLoopback), u.token("script", api.Admin))
	caller.gets(http.StatusOK, "POST", "/v1/jobs", `{"command": ["bash", "-c", "umask; ulimit -s; ulimit -t; ionice"]}`)
	u.duly("wait", "7")
	u.expectIn(u.duly("logs", "7"), "0077\n8192\nunlimited\nnone")
}

func TestTheSubmitterIsToldOfSettingsThatCannotBeUndone(t *testing.T) {
	t.Parallel()
	unprivileged := ""
	if os.Geteuid() == 0 {
		unprivileged = "setpriv --bounding-set=-sys_nice,-sys_resource "
	}
	u := newUser(t, cpus(1))
	u.shell("ulimit -n 300 -e 0; nice -n 9 " + unprivileged + "duly daemon start")
	told := []string{"the limit on nofile is 300, not 400", "niceness is "}
	u.expectIn(u.shell("ulimit -S -n 400; duly run --wait -- true"), append(told, "duly daemon stop")...)
	u.expectIn(u.shell("duly logs 1"), told...)

	u.duly("daemon", "stop")
	u.until("the restricted runner has left", func() bool { return len(runners(u.home)) == 0 })
	if said := u.shell("ulimit -S -n 400; duly run --wait -- true; duly logs 2"); strings.Contains(said, "nofile") {
		t.Errorf("a new daemon does not help:\n%s", said)
	}
}

package engines

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// firstRelease is the commit whose runners and folders package v13 is about.
const firstRelease = "cb6e01a8a98d571d19697312ff079de10be4c6fe"

// buildFirstRelease returns the path of that commit's duly.
func buildFirstRelease(t *testing.T) string {
	if exec.Command("git", "cat-file", "-e", firstRelease).Run() != nil {
		t.Skip("needs the git history, to build commit " + firstRelease)
	}
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `git -C ../.. archive "$0" go.mod go.sum cmd internal | tar -xC "$1"; cd "$1"
		CGO_ENABLED=0 go build -buildvcs=false -o duly ./cmd/duly`, firstRelease, dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("build the first release: %v\n%s", err, output)
	}
	return filepath.Join(dir, "duly")
}

func TestSSHRunnerOfTheFirstReleaseDrains(t *testing.T) {
	t.Parallel()
	commonHost(t)
	l := newLaptop(t, "")
	l.program = buildFirstRelease(t)
	host := newHost(t, "HIDE="+l.dir)
	l.setSites(host.entry("lab", "cpus = 6"))
	l.awaitSites()
	must(t, os.WriteFile(l.dir+"/caf\xe9", []byte("input\n"), 0o600))
	// Each task marks in the host's home that it has begun, and waits there for a gate.
	signals := host.dir + "/home/"
	submit := func(name, gate, script string, flags ...string) {
		l.duly(slices.Concat([]string{"run", "--site", "lab", "--name", name}, flags, []string{"--", "sh", "-c",
			`echo $PPID >~/` + name + `.runner; until [ -e ~/` + gate + ` ]; do sleep 0.05; done; ` + script})...)
		until(t, name+" has begun", func() bool { return len(found(signals+name+".runner")) == 1 })
	}
	submit("ended", "first", "cat caf* >ended.out; touch ~/ended.over", "--in", "caf\xe9", "--out", "ended.out")
	submit("running", "second", "cat caf* >running.out; echo late", "--in", "caf\xe9", "--out", "running.out")
	submit("cancelled", "never", "true")
	submit("saver", "second", `if [ "$DULY_RESUME_DIR" ]; then cat "$DULY_RESUME_DIR/n"; exit; fi
		cd "$DULY_SAVE_DIR"; mkdir a; echo 41 >a/n; mv a a.saved; exit 85`, "--checkpoint", "self")
	oldRunner, err := os.ReadFile(signals + "cancelled.runner")
	must(t, err)
	l.duly("daemon", "stop")
	must(t, os.WriteFile(signals+"first", nil, 0o600))
	until(t, "outputs wait at the host", func() bool { return len(found(signals+"ended.over")) == 1 })

	l.program = program
	l.duly("wait", "ended")
	// The old runner has room for this job, and would ignore its umask.
	strict := l.command(t.Context(), "run", "--site", "lab", "--name", "new", "--wait", "--", "sh", "-c", "umask; echo $PPID")
	strict.Path, strict.Args = "/bin/sh", append([]string{"sh", "-c", `umask 057; exec "$@"`, "sh"}, strict.Args...)
	must(t, strict.Run())
	if log := l.duly("logs", "new"); !strings.HasPrefix(log, "0057\n") || strings.HasSuffix(log, "\n"+string(oldRunner)) {
		t.Errorf("a new job printed %q as its umask and runner; the old runner is %s", log, oldRunner)
	}

	l.duly("cancel", "cancelled")
	until(t, "the old runner has stopped its task", func() bool { return l.outcomes("cancelled")[model.Stopped] == 1 })
	must(t, os.WriteFile(signals+"second", nil, 0o600))
	l.duly("wait", "running", "saver")
	for _, job := range []string{"ended", "running"} {
		if output, attempts := l.lines(job+".out"), l.attempts(job); !slices.Equal(output, []string{"input"}) || len(attempts) != 1 {
			t.Errorf("job %s brought %q home in %+v", job, output, attempts)
		}
	}
	wantIn(t, l.duly("logs", "running"), "late")
	wantIn(t, l.duly("logs", "saver"), "41")
	until(t, "the old runner has left", func() bool { return host.ssh("kill -0 "+string(oldRunner)).Run() != nil })
}

package ssh

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/spec"
)

// runsHere stands in for an ssh that logs in to this machine.
const runsHere = `for command; do :; done; exec sh -c "$command"`

func TestOlderSSHGetsOnlyOptionsThatItKnows(t *testing.T) {
	for unknown, want := range map[string][]string{"*StdinNull*": {"-o", "RemoteCommand=none"}, "*StdinNull*|*RemoteCommand*": nil} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		if err := os.WriteFile(dir+"/ssh", []byte("#!/bin/sh\ncase $* in "+unknown+") exit 255; esac\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := knownOptions(); !slices.Equal(got, want) {
			t.Errorf("without %s, the options are %q", unknown, got)
		}
	}
}

func TestTroublesAreExplained(t *testing.T) {
	for name, c := range map[string]struct {
		ssh, uname      string
		workdir, runner string
		dynamic         bool
		want            string
		refused         bool
		offline         bool
	}{
		"no such host": {ssh: "echo 'ssh: Could not resolve hostname lab' >&2; exit 255", want: "cannot reach lab: ssh: Could not resolve"},
		"no network":   {ssh: "echo 'ssh: connect to host lab port 22: Network is unreachable' >&2; exit 255", want: "cannot reach lab: ssh: connect", offline: true},
		"new host key": {ssh: "echo 'Host key verification failed.' >&2; exit 255", want: "duly site check gpu", refused: true},
		"jump host refuses": {
			ssh:  "printf '%s\\r\\n' 'me@gate: Permission denied (password).' a b 'Connection closed' >&2; exit 255",
			want: "duly site check gpu", refused: true,
		},
		"warnings are no reason": {ssh: "printf '%s\\n' 'Timeout' '** WARNING' '** more' '** more' >&2; exit 255", want: "lab: Timeout"},
		"another platform":       {uname: "Linux riscv64", want: "GOOS=linux GOARCH=riscv64 go build"},
		"stale carried runner":   {uname: "Linux s390x", want: "beside this duly is v0.9, and this is v1.0"},
		"another system":         {uname: "FreeBSD amd64", want: "only on Linux and macOS"},
		"not static":             {dynamic: true, want: "`CGO_ENABLED=0 go install ./cmd/duly` and then `duly daemon stop`"},
		"workdir is a file":      {workdir: "ssh", want: "Check the site's workdir"},
		"no such runner":         {runner: "~/missing", want: "/missing"},
		"runner is no duly":      {runner: "uname", uname: "Linux x86_64", want: "uname ended with code 0, and did not answer as duly does"},
		"another version":        {runner: "old", uname: "Linux riscv64", want: "is duly v0.9, and this is v1.0"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("HOME", dir)
			t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			script := func(name, text string) {
				if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+text+"\n"), 0o700); err != nil {
					t.Fatal(err)
				}
			}
			script("ssh", c.ssh+"\n"+runsHere)
			script("old", "echo "+remote.Greeting+" v0.9")
			script("duly-linux-s390x", "echo "+remote.Greeting+" v0.9")
			if c.uname != "" {
				script("uname", "echo "+c.uname)
			}
			program := driver.Program{Path: filepath.Join(dir, "old"), Others: []string{filepath.Join(dir, "none"), dir}, Version: "v1.0", Role: "far-end"}
			if c.dynamic && runtime.GOOS != "linux" {
				t.Skip("only Linux has static programs")
			} else if c.dynamic {
				program.Path = "/bin/sh"
			}
			site := spec.Site{Host: "lab", Workdir: c.workdir, Runner: c.runner}
			hosts := NewHosts(t.Context(), home.At(dir), program)
			site.Name = "earlier" // advice must not name this one, though it shares the connection
			if _, err := hosts.Driver(site); err != nil {
				t.Fatal(err)
			}
			site.Name = "gpu"
			d, err := hosts.Driver(site)
			if err == nil {
				_, err = d.Capacity(t.Context())
			}
			if _, refused := errors.AsType[remote.RefusedError](err); err == nil || !strings.Contains(err.Error(), c.want) || refused != c.refused {
				t.Errorf("got %#v, want %q", err, c.want)
			}
			if offline := errors.Is(err, driver.ErrOffline); offline != c.offline {
				t.Errorf("%v matches ErrOffline: %t", err, offline)
			}
		})
	}
}

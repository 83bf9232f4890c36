package process

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"syscall"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
)

func TestAProgramGetsItsAttributesAndFilesEitherWay(t *testing.T) {
	for _, c := range []struct {
		files  spec.Amount
		helper bool
		want   string
	}{{Own().Limits["nofile"].Soft, false, Own().Limits["nofile"].Soft.String()}, {100, true, "100"}} {
		wanted := Own()
		wanted.Limits = maps.Clone(wanted.Limits)
		wanted.Limits["nofile"] = spec.Limit{Soft: c.files, Hard: wanted.Limits["nofile"].Hard}
		wanted.Limits["stack"] = spec.Limit{Soft: 2 << 20, Hard: wanted.Limits["stack"].Hard}
		wanted.Nice, wanted.OOMScoreAdj = 19, 1000
		starter, err := wanted.Starter()
		if err != nil || len(starter.Unmet) > 0 || (starter.helperArgument != "") != c.helper {
			t.Fatalf("the starter is %+v (%v)", starter, err)
		}

		fourth, err := os.Create(filepath.Join(t.TempDir(), "fourth"))
		if err != nil {
			t.Fatal(err)
		}
		defer fourth.Close()
		attr := syscall.ProcAttr{Env: []string{"PATH=" + os.Getenv("PATH"), "GOMEMLIMIT=bad"}, Files: []uintptr{0, 1, 2, fourth.Fd()}}
		const script = `echo $(ulimit -n) $(ulimit -s) $(nice) $(cat /proc/self/oom_score_adj) $GOMEMLIMIT >&3`
		pid, err := starter.ForkExec("/bin/sh", []string{"sh", "-c", script}, attr)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		if got, _ := os.ReadFile(fourth.Name()); string(got) != c.want+" 2048 19 1000 bad\n" {
			t.Errorf("the program has %q (through the helper: %t)", got, c.helper)
		}
		if _, err := starter.ForkExec("/no/such", []string{"such"}, attr); !errors.Is(err, syscall.ENOENT) {
			t.Errorf("a missing program gives %v (through the helper: %t)", err, c.helper)
		}
		if now := read(); !reflect.DeepEqual(now, Own()) {
			t.Errorf("this process is left with %+v, and had %+v", now, Own())
		}
	}
}

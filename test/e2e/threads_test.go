package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestThreadsFollowCPUsUnlessTheUserSetThem(t *testing.T) {
	t.Parallel()
	u := newUser(t, cpus(8))
	u.env = slices.DeleteFunc(u.env, func(entry string) bool { return strings.Contains(entry, "_THREAD") })
	const note = `echo $OMP_NUM_THREADS,${MKL_NUM_THREADS-unset},$NUMBA_NUM_THREADS >>threads`
	run := func(flags ...string) {
		u.duly(slices.Concat([]string{"run", "--wait"}, flags, []string{"--", "sh", "-c", note})...)
	}
	fromTask := func(command string) {
		u.duly("run", "--wait", "--cpus", "2", "--", "sh", "-c", command+` --wait --cpus 5 -- sh -c "$0"`, note)
	}
	run("--cpus", "3")
	run("--cpus", "3", "--env", "MKL_NUM_THREADS=7")
	fromTask("duly run")
	fromTask("MKL_NUM_THREADS=7 duly run")
	fromTask("duly run --env OMP_NUM_THREADS=2")
	u.env = append(u.env, "OMP_NUM_THREADS=2")
	run("--cpus", "3")
	fromTask("duly run")

	want := []string{"3,3,3", "3,7,3", "5,5,5", "5,7,5", "2,unset,5", "2,unset,3", "2,unset,5"}
	if got := u.lines("threads"); !slices.Equal(got, want) {
		t.Errorf("the tasks saw %q, want %q", got, want)
	}
}

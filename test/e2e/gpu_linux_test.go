package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// userWithGPUs returns a user on whose machine a stand-in for nvidia-smi lists four GPUs.
func userWithGPUs(t *testing.T, sites string) *user {
	u, bin := newUser(t, sites), t.TempDir()
	const listing = `#!/bin/sh
for i in 0 1 2 3; do case "$1" in *uuid*) echo "$i, GPU-$i$i-abc" ;; *) echo $i ;; esac; done`
	u.check(os.WriteFile(filepath.Join(bin, "nvidia-smi"), []byte(listing), 0o700))
	u.env = slices.DeleteFunc(u.env, func(entry string) bool { return strings.HasPrefix(entry, "CUDA_VISIBLE_DEVICES=") })
	u.env = append(u.env, "PATH="+bin+":"+binDir+":"+os.Getenv("PATH"))
	return u
}

// noteGPUs is shell that adds the task's devices to the file "gpus".
const noteGPUs = "echo $CUDA_VISIBLE_DEVICES >>gpus; "

func (u *user) wantGPUs(want ...string) {
	u.t.Helper()
	u.until("the tasks have named their devices", func() bool { return len(u.lines("gpus")) >= len(want) })
	if got := u.lines("gpus"); !slices.Equal(got, want) {
		u.t.Fatalf("the tasks got the devices %q, want %q", got, want)
	}
}

func TestTwoSitesHandOutEachGPUOnce(t *testing.T) {
	t.Parallel()
	u := userWithGPUs(t, "[sites.a]\ncpus = 2\n[sites.b]\ncpus = 3\n")
	u.submit("--site", "a", "--gpus", "3", "--", "sh", "-c", noteGPUs+gate)
	u.wantGPUs("0,1,2")
	u.submit("--site", "b", "--gpus", "1", "--", "sh", "-c", noteGPUs+gate)
	u.wantGPUs("0,1,2", "3")

	u.submit("--site", "b", "--gpus", "1", "--", "sh", "-c", noteGPUs)
	u.until("duly says why the third task waits", func() bool { return strings.Contains(u.duly("why", "3"), "GPUs that they may use are taken") })
	u.duly("run", "--site", "b", "--wait", "--", "true") // It needs no GPU, so it passes.
	u.wantGPUs("0,1,2", "3")
	u.touch("go")
	u.duly("wait", "1", "2", "3")
}

func TestGPUDevicesNamesASitesGPUs(t *testing.T) {
	t.Parallel()
	const other = "[sites.b]\ncpus = 1\ngpu_devices = ['GPU-22', 'GPU-11-abc']\n"
	u := userWithGPUs(t, "[sites.a]\ncpus = 1\ngpu_devices = [2, 3]\n"+other)
	u.env = append(u.env, "CUDA_VISIBLE_DEVICES=0")
	u.submit("--site", "a", "--gpus", "2", "--", "sh", "-c", noteGPUs+gate)
	u.wantGPUs("2,3")
	u.duly("run", "--site", "b", "--gpus", "1", "--wait", "--", "sh", "-c", noteGPUs)
	u.wantGPUs("2,3", "GPU-11-abc") // GPU-22 is device 2.
	u.touch("go")
	u.duly("wait", "1")

	u.check(os.WriteFile(u.home.Sites(), []byte("[sites.a]\ncpus = 1\ngpu_devices = '1,0'\n"+other), 0o600))
	u.duly("run", "--site", "a", "--gpus", "2", "--wait", "--", "sh", "-c", noteGPUs)
	u.wantGPUs("2,3", "GPU-11-abc", "1,0")
}

func TestGPUsFollowTheSubmitterAndNotTheDaemon(t *testing.T) {
	t.Parallel()
	u := userWithGPUs(t, cpus(1))
	plain := slices.Clip(u.env)
	u.env = append(plain, "CUDA_VISIBLE_DEVICES=1")
	u.daemon()

	u.env = append(plain, "CUDA_VISIBLE_DEVICES=3")
	u.duly("run", "--gpus", "1", "--wait", "--", "sh", "-c", noteGPUs)
	u.wantGPUs("3")
	if said := u.start("run", "--gpus", "2", "--wait", "--", "true").exits(1).stderr.String(); !strings.Contains(said, `submitted with names only "3"`) {
		t.Errorf("wait said %q", said)
	}
	u.env = plain
	u.duly("run", "--gpus", "4", "--wait", "--", "sh", "-c", noteGPUs)
	u.wantGPUs("3", "0,1,2,3")
}

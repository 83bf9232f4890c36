package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// disk is a small file system that holds a user's DULY_HOME.
type disk struct {
	*user
	folder string
}

// onOwnDisk runs the calling test again in namespaces of its own, where anyone may mount a tmpfs.
func onOwnDisk(t *testing.T, test func(disk)) {
	const builtIn = "E2E_BUILT_IN"
	if dir := os.Getenv(builtIn); dir != "" {
		binDir, build = dir, func() error { return nil }
		d := disk{folder: t.TempDir()}
		if err := syscall.Mount("tmpfs", d.folder, "tmpfs", 0, "size=1g"); err != nil {
			t.Skipf("this system lets no user mount a tmpfs: %v", err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(d.folder, syscall.MNT_DETACH) })
		d.user = newUser(t, "")
		d.moveHome(d.folder)
		test(d)
		return
	}
	t.Parallel()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), builtIn+"="+binDir)
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := again.CombinedOutput(); {
	case errors.As(err, new(*exec.ExitError)):
		t.Fatalf("%s", output)
	case err != nil, strings.Contains(string(output), "--- SKIP"):
		t.Skipf("this needs user namespaces: %v\n%s", err, output)
	}
}

func (d disk) remount(flags uintptr, options string) {
	d.check(syscall.Mount("", d.folder, "", syscall.MS_REMOUNT|flags, options))
}

// fill leaves no block free.
func (d disk) fill() {
	d.until("the disk shrinks to what is in use", func() bool {
		var usage syscall.Statfs_t
		d.check(syscall.Statfs(d.folder, &usage))
		return syscall.Mount("", d.folder, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", usage.Blocks-usage.Bfree)) == nil
	})
}

func (d disk) clear() { d.remount(0, "size=1g") }

func TestFullDiskLosesNothingAccepted(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.submit("--array", "1-6", "--", "sh", "-c", "echo {i} >> began; "+gate)
		d.submit("--not-before", "1h", "--", "true")
		d.until("a task runs", func() bool { return len(d.lines("began")) > 0 })

		d.fill()
		d.refused("free some space", "run", "--", "true") // at its environment
		d.refused("free some space", "cancel", "2")       // at the store
		d.duly("daemon", "stop")
		d.fill()
		d.touch("go") // tasks end, and their runner cannot say so
		d.refused("free some space", "run", "--", "true")

		d.clear()
		d.duly("wait", "1")
		if began, second := d.lines("began"), d.show("2"); len(began) != 6 || second.State != "waiting" {
			t.Errorf("the tasks that began are %v, and the job whose cancel failed is %s", began, second.State)
		}
		if next := d.submit("--", "true"); *next.ID != 3 {
			t.Errorf("the next job is %d, so one that was refused got in", *next.ID)
		}
	})
}

func TestGCMakesRoomOnADiskFullOfLogs(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		for _, restart := range []bool{false, true} {
			d.clear()
			old := fmt.Sprint(*d.submit("--wait", "--", "head", "-c", "6000000", "/dev/zero").ID)
			name := fmt.Sprint("go-", restart)
			job := fmt.Sprint(*d.submit("--", "sh", "-c", "until [ -e "+name+" ]; do sleep 0.02; done").ID)
			d.until("the start is stored", func() bool { return d.show(job).State == "running" })
			if restart {
				d.duly("daemon", "stop")
			}
			d.fill()
			d.refused("free some space", "cancel", job)

			daemon := d.daemon()
			d.refused("duly gc", "wait", job)
			d.expectIn(d.duly("daemon", "status"), "free some space")
			if state := d.show(job).State; state != "running" || d.daemon() != daemon {
				t.Errorf("the job is %s, and daemon %d has become %d", state, daemon, d.daemon())
			}

			freed := decode[api.Collected](d.user, d.duly("gc", "--older-than", "0", "--only", "logs", "--json")).Logs
			if freed != (api.Haul{Items: 1, Bytes: 6000000}) {
				t.Errorf("gc removed %+v", freed)
			}
			d.touch(name)
			d.duly("wait", job)
			d.expectIn(d.start("logs", old).exits(0).stderr.String(), "gc has removed")
		}
	})
}

func TestGCMakesRoomForAJobWhoseOwnLogsFillTheDisk(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.submit("--array", "1-2", "--", "sh", "-c", "if mkdir first; then head -c 4000000 /dev/zero; else "+gate+"; fi 2>/dev/null")
		d.until("one task is done, and its log has left the spool", func() bool {
			return d.show("1").Tasks.Done == 1 && len(d.inState("spools/*/attempts/*.stdout")) == 0
		})
		d.fill()
		d.refused("free some space", "cancel", "1")
		gc := func(args ...string) api.Haul {
			return decode[api.Collected](d.user, d.duly(append([]string{"gc", "--json"}, args...)...)).Logs
		}
		if plain, young, all := gc(), gc("--older-than", "1h"), gc("--older-than", "0"); plain.Items+young.Items != 0 || all.Bytes < 4000000 {
			t.Errorf("gc removed %+v with no age, %+v that was young, and then %+v", plain, young, all)
		}
		d.duly("cancel", "1")
	})
}

// No commit fails here, since no result gets as far as the daemon.
func TestWaitSaysThatLogsHaveNoRoom(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.submit("--", "sh", "-c", gate)
		d.until("the start is stored", func() bool { return d.show("1").State == "running" })
		d.fill()
		d.refused("free some space", "wait", "1")
		d.clear()
		d.touch("go")
		d.duly("wait", "1")
	})
}

func TestFullDiskAtFirstUse(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		for _, room := range []string{"4k", "64k", "2m"} { // too little for the log, the store, and the program
			d.remount(0, "size="+room)
			d.refused("free some space", "run", "--", "true")
		}
		d.clear()
		d.duly("run", "--wait", "--", "true")
	})
}

func TestReadOnlyHome(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.remount(syscall.MS_RDONLY, "")
		d.refused("read-only file system", "ls")
		d.remount(0, "")
		d.submit("--not-before", "1h", "--", "true")
		d.duly("daemon", "stop")
		d.until("no file is open for writing", func() bool {
			return syscall.Mount("", d.folder, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, "") == nil
		})

		d.refused("make that folder writable, or set "+home.Variable, "run", "--", "true")
		d.duly("version")
		d.remount(0, "")
		if job := d.show("1"); job.State != "waiting" {
			t.Errorf("the job is %s", job.State)
		}
	})
}

package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOutputsWaitForRoomAtHome(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		u := newUser(t, twoApart) // its state is on another disk
		u.check(os.Symlink(d.folder, filepath.Join(u.dir, "out")))
		d.remount(0, "size=1m")
		u.submit("--out", "out/big", "--", "sh", "-c", `echo run >>"$0/runs"; head -c 2000000 /dev/zero >out/big`, u.dir)
		u.awaitBlockedCopy("no space left on device")
		d.clear()
		u.expectOneRun()
		info, err := os.Stat(filepath.Join(d.folder, "big"))
		u.check(err)
		if info.Size() != 2000000 {
			t.Errorf("%d bytes came home", info.Size())
		}
	})
}

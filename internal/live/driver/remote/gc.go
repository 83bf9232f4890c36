package remote

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/duly-scheduler/duly/internal/live/files"
)

// installed matches the names that install gives to copies of duly, and to their drafts.
var installed = regexp.MustCompile(`^duly-[0-9a-f]{16}(\.[A-Z2-7]+)?$`)

// removeOldBinaries removes the copies of duly beside this one. They stay while a
// worker may yet start from one: any of this daemon's, or of another that shares the workdir.
func removeOldBinaries(s files.Cleanup, answer *files.Answer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	bin, own := filepath.Dir(self), filepath.Base(self)
	const binAndOneDaemon = 2
	if folders, _ := os.ReadDir(filepath.Dir(bin)); !s.Idle || !installed.MatchString(own) || len(folders) > binAndOneDaemon {
		return nil
	}
	broom := files.Cleaner{Age: s.Age, DryRun: s.DryRun, Freed: answer.Freed}
	err = broom.RemoveFrom(bin, func(name string) bool { return name != own && installed.MatchString(name) })
	answer.Freed = broom.Freed
	return err
}

package runner

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/duly-scheduler/duly/internal/live/spool"
)

// LacksProgram reports whether a runner on this machine would surely not find a program that it may execute.
// sitePath is the site's own "PATH=…", if it has one. A program that may be among a task's inputs is not lacking.
func LacksProgram(program spool.Program, sitePath string) bool {
	path := cmp.Or(program.PathVariable, sitePath)
	if program.CopiesInputs && (program.IsRelative() || program.IsSearchedFor() && hasRelativeFolder(path)) {
		return false
	}
	file, err := lookPath(program.Name, program.Dir, []string{path})
	if err == nil {
		err = unix.Access(file, unix.X_OK)
	}
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES)
}

func hasRelativeFolder(pathVariable string) bool {
	folders, isSet := strings.CutPrefix(pathVariable, "PATH=")
	return isSet && slices.ContainsFunc(strings.Split(folders, ":"), func(folder string) bool { return !filepath.IsAbs(folder) })
}

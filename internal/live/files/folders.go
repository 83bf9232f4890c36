package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duly-scheduler/duly/internal/live/process"
)

// makeFolders is os.MkdirAll under a job's umask, in place of the daemon's.
func makeFolders(path string, umask process.Umask) error {
	bits, known := umask.Bits()
	if _, err := os.Stat(path); !known || !errors.Is(err, fs.ErrNotExist) {
		return os.MkdirAll(path, 0o777)
	}
	if err := makeFolders(filepath.Dir(path), umask); err != nil {
		return err
	}
	mode := 0o777&^bits | 0o700
	switch err := os.Mkdir(path, mode); {
	case errors.Is(err, fs.ErrExist): // another task has just made it
		return nil
	case err != nil:
		return err
	}
	made, err := os.Stat(path)
	if err != nil || made.Mode().Perm() == mode {
		return err
	}
	return os.Chmod(path, mode|made.Mode()&fs.ModeSetgid)
}

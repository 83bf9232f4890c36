package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// maxSyncedSingly is how many files and folders of one output are synced one by one. Past
// that, one sync of the file system is cheaper, above all for a sweep that shares a folder.
const maxSyncedSingly = 64

// SyncOutput makes an output that a task wrote in place outlast a power cut, with the folders that lead to it from dir.
func SyncOutput(dir, out string) error {
	dir = filepath.Clean(dir)
	top := filepath.Join(dir, out)
	for path := top; path != dir && path != filepath.Dir(path); path = filepath.Dir(path) {
		syncFolder(filepath.Dir(path))
	}
	paths := []string{top}
	for i := 0; i < len(paths); i++ {
		state, err := statFile(paths[i])
		if err != nil || !state.regular && !state.folder {
			continue // A broken link or a pipe holds no bytes.
		}
		if state.folder {
			names, all := namesIn(paths[i], maxSyncedSingly-len(paths))
			if !all {
				return syncPath(top, syncFileSystem)
			}
			for _, name := range names {
				paths = append(paths, filepath.Join(paths[i], name))
			}
		}
		if err := syncPath(paths[i], (*os.File).Sync); err != nil {
			return err
		}
	}
	return nil
}

// syncPath passes over a file that has gone, and one whose file system has no sync.
func syncPath(path string, sync func(*os.File) error) error {
	file, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, fs.ErrPermission) && path != filepath.Dir(path):
		return syncPath(filepath.Dir(path), syncFileSystem)
	case err != nil:
		return err
	}
	defer file.Close()
	if err := sync(file); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.EROFS) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

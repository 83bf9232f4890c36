package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/duly-scheduler/duly/internal/live/durable"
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

// buildFolder makes a folder that appears whole: fill works in a draft beside it, whose name has the prefix.
func buildFolder(path, prefix string, fill func(draft string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(path), prefix)
	if err != nil {
		return err
	}
	defer func() { _ = removeTree(draft) }() // What is left is removed with the attempt's folder.
	if err := fill(draft); err != nil {
		return err
	}
	// An earlier copy of the same request may have made the folder meanwhile.
	if err := os.Rename(draft, path); err != nil && !exists(path) {
		return err
	}
	return nil
}

// copyFile copies the named file to an entry's path. The copy shares blocks with the original where the file system can.
func copyFile(from tree, name string, to *os.Root, entry Entry) error {
	original, err := from.Open(name)
	if err != nil {
		return err
	}
	defer original.Close()
	file, err := create(to, entry.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, original)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return setModeAndTime(to, entry)
}

// create opens a file for writing, and keeps what it holds.
func create(root *os.Root, path string) (*os.File, error) {
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return root.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

func setModeAndTime(root *os.Root, entry Entry) error {
	return errors.Join(root.Chmod(entry.Path, entry.Mode.Perm()), root.Chtimes(entry.Path, time.Time{}, time.Unix(0, entry.Modified)))
}

// setFolderModes gives folders their modes, but leaves each open to its owner, who could not move or fill it otherwise.
func setFolderModes(root *os.Root, entries []Entry) (err error) {
	for _, entry := range entries {
		if entry.Mode.IsDir() {
			err = errors.Join(err, root.Chmod(entry.Path, entry.Mode.Perm()|0o700))
		}
	}
	return err
}

// syncFolder makes a folder's entries durable. Some file systems cannot sync a folder, so a failure is ignored.
func syncFolder(path string) { _ = durable.SyncFolder(path) }

// cause leaves out the system call and the path, which the caller words itself.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}

// removeTree also removes folders that were made read-only.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(folder string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(folder, 0o700) // The removal says what is wrong.
		}
		return nil
	})
	return os.RemoveAll(path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Package durable changes files whole or not at all, and in ways that outlast a power cut.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file whole or not at all. It keeps its mode, and a link to it.
func Replace(path string, data []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if mode&0o200 == 0 {
			return errors.New("it is read-only")
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft := draftOf(path)
	defer os.Remove(draft)
	if err := errors.Join(WriteFile(draft, data), os.Chmod(draft, mode)); err != nil {
		return err
	}
	return Rename(draft, path)
}

// ReplaceUnsynced writes a file that only its owner may read. No reader sees half of it, but a
// power cut may undo the change. It is for files that must be quick to write, and end with their worker.
func ReplaceUnsynced(path string, data []byte) error {
	draft := draftOf(path)
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return os.Rename(draft, path)
}

// draftOf returns the hidden name under which a file is written before it takes its place.
func draftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".duly")
}

// Rename gives a synced draft its name, in a way that outlasts a power cut.
func Rename(draft, path string) error {
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// WriteFile writes a file that only its owner may read, and waits until it is on the disk.
func WriteFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// SyncFolder waits until the names in a folder are on the disk.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

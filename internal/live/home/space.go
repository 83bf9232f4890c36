package home

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// ReserveSize is the room that is kept back for a full disk. It is enough to
// open the store, and to note the removal of some hundreds of jobs.
const ReserveSize = 1 << 20

func (h Home) reserve() string { return filepath.Join(h.State, "daemon.reserve") }

// FillReserve keeps back ReserveSize bytes of the disk, or as many as fit. The caller must hold the Lock.
func (h Home) FillReserve() error {
	if info, err := os.Stat(h.reserve()); err == nil && info.Size() >= ReserveSize {
		return nil
	}
	file, err := os.OpenFile(h.reserve(), os.O_WRONLY|os.O_CREATE, privateFile)
	if err == nil {
		err = fill(file, ReserveSize)
	}
	if isFull(err) {
		return nil
	}
	return err
}

// FreeReserve gives the reserve back to the disk. The caller must hold the Lock.
func (h Home) FreeReserve() error { return os.RemoveAll(h.reserve()) }

// CheckRoom fails if the state folder's disk or quota has no room for so many
// bytes. It writes them, since only that tells of a quota.
func (h Home) CheckRoom(size int64) error {
	file, err := os.CreateTemp(h.State, "room")
	if err == nil {
		err = errors.Join(os.Remove(file.Name()), fill(file, size))
	}
	if isFull(err) {
		return Explain(&os.PathError{Op: "write to", Path: h.State, Err: cause(err)})
	}
	return nil
}

// fill writes bytes that no file system can compress, and closes the file.
func fill(file *os.File, size int64) error {
	_, err := io.CopyN(file, rand.Reader, size)
	return errors.Join(err, file.Close())
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// cause strips an error from the system of the paths that it names.
func cause(err error) syscall.Errno {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno
}

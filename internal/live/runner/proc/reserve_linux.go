package proc

import (
	"errors"
	"os"
	"syscall"
)

// Reserve takes a name on this machine, or returns ErrReserved. The name is
// free again once every process that has the file open has closed it or died.
// It is that of an abstract socket, which takes no connections and leaves no file.
func Reserve(name string) (*os.File, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	file := os.NewFile(uintptr(fd), name)
	err = syscall.Bind(fd, &syscall.SockaddrUnix{Name: "@" + name})
	if errors.Is(err, syscall.EADDRINUSE) {
		err = ErrReserved
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncFileSystem(of *os.File) error { return unix.Syncfs(int(of.Fd())) }

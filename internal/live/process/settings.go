// Package process reads what a process inherits apart from its variables, and
// starts a program with such settings. That is how a task gets those of its
// submitter, and not those of whoever started the daemon.
package process

import (
	"fmt"
	"io/fs"
	"strconv"
	"syscall"

	"github.com/duly-scheduler/duly/internal/spec"
)

// Settings are what a job's tasks inherit from its submitter, apart from variables.
type Settings struct {
	Umask      Umask      `json:"umask,omitempty"`     // holds on every site
	Attributes Attributes `json:"attributes,omitzero"` // hold on the submitter's machine
}

// SettingsOf converts the settings that a submitter gives.
func SettingsOf(given spec.ProcessSettings) Settings {
	return Settings{Umask: Umask(given.Umask), Attributes: Attributes(given.Process)}
}

// Umask is a umask in octal, as in "022". An empty one is not known, and changes nothing.
type Umask string

// PrivateUmask is for a submitter who gives none.
const PrivateUmask Umask = "077"

// OwnUmask returns this process's umask. It can be read only by setting it, so
// no other goroutine should create a file meanwhile.
func OwnUmask() Umask {
	bits := syscall.Umask(0o077)
	syscall.Umask(bits)
	return Umask(fmt.Sprintf("%03o", bits))
}

// Bits returns the permissions that the umask takes away, and whether it is known.
func (u Umask) Bits() (bits fs.FileMode, known bool) {
	parsed, err := strconv.ParseUint(string(u), 8, 9)
	return fs.FileMode(parsed), err == nil
}

// Set gives the whole process this umask, until restore is called.
func (u Umask) Set() (restore func()) {
	bits, known := u.Bits()
	if !known {
		return func() {}
	}
	before := syscall.Umask(int(bits))
	return func() { syscall.Umask(before) }
}

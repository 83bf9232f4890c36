package remote

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// DaemonID returns the random name by which hosts know this state folder. It is
// kept as a link's target, since a link is made whole or not at all.
func DaemonID(folder string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(folder, "owner")
	if err := os.Symlink(strings.ToLower(rand.Text()[:10]), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return os.Readlink(path)
}

package ssh

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/duly-scheduler/duly/internal/live/driver/remote"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Serve answers the daemon's calls on the standard streams, until they end.
func Serve(server remote.Server) error {
	// A broken connection must not kill it halfway through starting a worker.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	return server.Serve(context.Background(), stdio{os.Stdin, os.Stdout})
}

type stdio struct {
	in, out *os.File
}

func (s stdio) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s stdio) Write(p []byte) (int, error) { return s.out.Write(p) }
func (s stdio) Close() error                { return s.out.Close() }

func workdir(site spec.Site) string { return cmp.Or(site.Workdir, "~/.duly") }

// Folder makes, at the far end, the folder in which one daemon keeps all that
// belongs to one site.
func Folder(place remote.Place) (string, error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(home.Resolve(workdir(place.Site), userHome, userHome), place.DaemonID, string(place.Site.Name))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("cannot use the workdir on %s: %w. Give the site another in sites.toml", place.Site.Host, err)
	}
	return folder, nil
}

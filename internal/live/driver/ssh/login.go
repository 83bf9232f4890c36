package ssh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/duly-scheduler/duly/internal/spec"
)

// Login connects to a site's host as a person would: ssh may ask on the terminal
// for a password, a second factor or trust in a new host key, and complains to
// stderr. The connection is left open for the daemon, which notices it and
// tries again at once. If one is open already, nothing is asked.
func (h *Hosts) Login(ctx context.Context, site spec.Site, stderr *os.File) error {
	r := h.route(site)
	if err := os.MkdirAll(r.sockets, 0o700); err != nil {
		return err
	}
	// Keep-alives end a shared connection that has died, which would hang all who use it.
	cmd := r.ssh(ctx, []string{
		"-n", "-S", r.socket(), "-o", "ControlMaster=auto", "-o", "ControlPersist=" + sharedIdle, "-o", "BatchMode=no",
		"-o", "ServerAliveInterval=15", "-o", "ServerAliveCountMax=8",
	}, "true")
	cmd.Stderr = stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("cannot log in to %s: ssh: %w", site.Host, err)
	}
	now := time.Now()
	return os.Chtimes(filepath.Join(r.sockets, r.socket()), now, now)
}

// sharedIdle is how long a shared connection stays while no daemon uses it.
const sharedIdle = "12h"

// Logout closes the connection that Login left, if there is one.
func (h *Hosts) Logout(ctx context.Context, site spec.Site) error {
	r := h.route(site)
	if r.LastLogin().IsZero() {
		return nil
	}
	_ = r.ssh(ctx, []string{"-S", r.socket(), "-O", "exit"}).Run() // it fails if the connection has ended
	if err := os.Remove(filepath.Join(r.sockets, r.socket())); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// LastLogin returns when Login last left a connection that is still there.
func (r route) LastLogin() time.Time {
	info, err := os.Stat(filepath.Join(r.sockets, r.socket()))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

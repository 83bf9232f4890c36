package home

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "daemon.sock"
	// longestSocketPath is what a socket address holds on macOS; Linux holds four bytes more.
	longestSocketPath = 103
)

// Socket returns the path of the daemon's socket. It may be too long for a
// socket address, so reach it through Listen and Dial.
func (h Home) Socket() string { return filepath.Join(h.State, socketName) }

// Listener is the daemon's open socket.
type Listener struct {
	net.Listener
	file pinnedFile
}

// InPlace reports whether the socket's path still leads to it.
func (l *Listener) InPlace() bool { return !l.file.lost() }

// Listen opens the daemon's socket, in place of any that an earlier daemon
// left. The caller must hold the Lock.
func (h Home) Listen() (*Listener, error) {
	if err := os.Remove(h.Socket()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	address, done, err := h.socketAddress()
	if err != nil {
		return nil, err
	}
	defer done()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: address})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", h.Socket(), err)
	}
	// By the time it is closed, the path may be the next daemon's.
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(h.Socket(), privateFile); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	info, err := os.Stat(h.Socket())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Listener{listener, pinnedFile{h.Socket(), info}}, nil
}

// Dial connects to the daemon's socket. Where no daemon listens, the error
// is fs.ErrNotExist or syscall.ECONNREFUSED.
func (h Home) Dial(ctx context.Context) (net.Conn, error) {
	address, done, err := h.socketAddress()
	if err != nil {
		return nil, err
	}
	defer done()
	return new(net.Dialer).DialContext(ctx, "unix", address)
}

// socketAddress returns a path to the socket that fits a socket address, valid
// until done is called. A long path is reached through a link in a private folder.
func (h Home) socketAddress() (address string, done func(), err error) {
	if len(h.Socket()) <= longestSocketPath {
		return h.Socket(), func() {}, nil
	}
	if err := h.checkLength(); err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("/tmp", "duly") // TMPDIR may itself be too long
	if err != nil {
		return "", nil, fmt.Errorf("shorten the path of %s: %w", h.Socket(), err)
	}
	done = func() { _ = os.RemoveAll(dir) }
	link := filepath.Join(dir, "state")
	if err := os.Symlink(h.State, link); err != nil {
		done()
		return "", nil, fmt.Errorf("shorten the path of %s: %w", h.Socket(), err)
	}
	return filepath.Join(link, socketName), done, nil
}

package spool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"golang.org/x/sys/unix"
)

// A shared spool has its two ends on different hosts, where named pipes and
// locks do not reach. Both ends poll, and rely only on what NFS promises: what
// was written before a close is seen after an open, of a file or of a folder.

// CreateShared makes an empty shared spool. The error is fs.ErrExist if the folder is there.
func (d Dir) CreateShared() error {
	if err := d.makeFolders(); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(d.mailbox(), 0o700), os.WriteFile(d.journal(), nil, 0o600))
}

// shared tells a shared spool by its mailbox, which is a folder.
func (d Dir) shared() bool {
	info, err := os.Stat(d.mailbox())
	return err == nil && info.IsDir()
}

// Refresh has this host forget which names were missing from a folder. Without
// it, a file that another host has made may stay unseen for a minute.
func Refresh(folder string) {
	if opened, err := os.Open(folder); err == nil {
		_ = opened.Close()
	}
}

// flushToServer sends a file's writes to its server, as every close does. Unlike a
// sync, that costs nothing on a local disk.
func flushToServer(file *os.File) error {
	duplicate, err := unix.Dup(int(file.Fd()))
	if err != nil {
		return os.NewSyscallError("dup", err)
	}
	return os.NewSyscallError("close", unix.Close(duplicate))
}

// The pause between two looks is a share of the time since there was news, so
// short tasks are answered quickly and long ones spare the file server.
const (
	fastestPoll = 10 * time.Millisecond
	slowestPoll = time.Second
	pollShare   = 16
)

// poller is the waker of a shared spool. The other host cannot reach it, so it
// waits by the clock, and its own end calls wake whenever there was news.
type poller struct{ lastNews atomic.Pointer[time.Time] }

func newPoller() *poller {
	p := new(poller)
	p.wake()
	return p
}

func (p *poller) wake() { p.lastNews.Store(new(time.Now())) }

func (p *poller) wait(ctx context.Context) error {
	select {
	case <-time.After(min(max(time.Since(*p.lastNews.Load())/pollShare, fastestPoll), slowestPoll)):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (*poller) close() error { return nil }

// mailFolder holds a shared spool's mail: a file for each batch, named by when it was posted.
type mailFolder struct {
	folder string

	mu   sync.Mutex
	last int64
}

const draftPrefix = "."

func (t *mailFolder) put(line []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = max(t.last+1, time.Now().UnixNano())
	name := fmt.Sprintf("%020d", t.last)
	return durable.ReplaceUnsynced(filepath.Join(t.folder, name), append(line, '\n'))
}

// takeAll stops at the first error and reports none, since a file server's
// errors pass. What it has not removed is there for the next call.
func (t *mailFolder) takeAll() (lines []byte, _ error) {
	entries, _ := os.ReadDir(t.folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			continue
		}
		path := filepath.Join(t.folder, entry.Name())
		line, err := os.ReadFile(path)
		if err != nil || os.Remove(path) != nil {
			break
		}
		lines = append(lines, line...)
	}
	return lines, nil
}

func (*mailFolder) Close() error { return nil }

// Package backup copies a home's store to a file, and puts such a copy back. Neither needs a daemon.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/live/environ"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Write writes a home's store to a new file at an absolute path, whole or not
// at all. It does not disturb a running daemon.
func Write(ctx context.Context, h home.Home, path string) error {
	if err := h.CheckHost(); err != nil {
		return err
	}
	if _, err := os.Stat(h.Store()); errors.Is(err, fs.ErrNotExist) {
		return refusal.BadInput("there is no store in %s yet, so nothing to back up", h.State)
	}
	if _, err := os.Lstat(path); err == nil {
		return refusal.BadInput("%s exists already; name a new file", path)
	}
	drafts, err := os.MkdirTemp(filepath.Dir(path), ".duly-backup")
	if err != nil {
		return refusal.BadInput("cannot write to %s: %w; name a file in another folder", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(drafts)
	draft := filepath.Join(drafts, "draft")
	if err := store.Copy(ctx, h.Store(), draft); err != nil {
		return err
	}
	return durable.Rename(draft, path)
}

// Restore makes the backup at an absolute path the store of a home whose daemon is
// stopped. It returns the folder that now holds the store it replaced, if there was one.
//
// The backup cannot know what ran after it. So the environments are erased. The
// next daemon then cancels the unfinished jobs, and does not risk running their tasks twice.
func Restore(ctx context.Context, h home.Home, path string) (replaced string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", refusal.BadInput("cannot read %s: %w", path, errors.Unwrap(err))
	}
	lock, err := h.Lock()
	if errors.Is(err, home.ErrLocked) {
		return "", refusal.BadInput("%w; stop it first with `duly daemon stop`", err)
	}
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	drafts, err := os.MkdirTemp(h.State, "restoring")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(drafts)
	draft := filepath.Join(drafts, "draft")
	if err := store.Copy(ctx, path, draft); err != nil {
		return "", refusal.BadInput("%w; name a file that `duly daemon backup` wrote", err)
	}
	db, err := store.Open(ctx, draft)
	if err != nil {
		return "", refusal.BadInput("cannot use %s: %w", path, errors.Unwrap(err))
	}
	err = db.PrepareRestored(spentIDs(ctx, h))
	if err := errors.Join(err, db.Close()); err != nil {
		return "", err
	}
	replaced, err = setStoreAside(h)
	if err != nil {
		return "", err
	}
	if err := setCheckpointsAside(h); err != nil {
		return "", err
	}
	if err := environ.Folder(h.Environments()).KeepOnly(func(model.JobID) bool { return false }); err != nil {
		return "", err
	}
	if err := durable.SyncFolder(h.Environments()); err != nil {
		return "", err
	}
	return replaced, durable.Rename(draft, h.Store())
}

// spentIDs bounds the ids that a home has given out. People type the ids of
// jobs, so those stay small: their bound is the highest that the store or a folder still shows.
func spentIDs(ctx context.Context, h home.Home) store.LastIDs {
	last := store.UsedByNow()
	if _, err := os.Stat(h.Store()); err == nil {
		if db, err := store.Open(ctx, h.Store()); err == nil { // The store may well be damaged.
			last.Job, _ = db.LastJob(ctx)
			_ = db.Close()
		}
	}
	for _, folder := range []string{h.Logs(), h.Environments(), h.Checkpoints()} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if id, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
				last.Job = max(last.Job, model.JobID(id))
			}
		}
	}
	return last
}

// setStoreAside keeps the present store in a new folder. It removes the journal,
// which would damage another store. The main file stays until the backup replaces it.
func setStoreAside(h home.Home) (folder string, err error) {
	if _, err := os.Stat(h.Store()); err == nil {
		folder, err = os.MkdirTemp(h.State, "replaced-")
		if err != nil {
			return "", err
		}
		aside := filepath.Join(folder, filepath.Base(h.Store()))
		if err := os.Link(h.Store(), aside); err != nil {
			return "", fmt.Errorf("keep the present store: %w", err)
		}
		if err := os.Link(h.Store()+"-wal", aside+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("keep the present store: %w", err)
		}
	}
	return folder, errors.Join(os.RemoveAll(h.Store()+"-wal"), os.RemoveAll(h.Store()+"-shm"))
}

// setCheckpointsAside keeps a restored job from resuming from the checkpoints of another
// job with its id, as one from another machine's backup could. They stay until gc takes them.
func setCheckpointsAside(h home.Home) error {
	jobs, _ := os.ReadDir(h.Checkpoints()) // There is no folder until the first checkpoint.
	if len(jobs) == 0 {
		return nil
	}
	if err := os.MkdirAll(h.OldCheckpoints(), 0o700); err != nil {
		return err
	}
	return durable.Rename(h.Checkpoints(), filepath.Join(h.OldCheckpoints(), time.Now().UTC().Format("restore-20060102T150405.000")))
}

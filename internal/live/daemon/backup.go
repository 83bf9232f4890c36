package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Backup writes a home's store to a new file at an absolute path, whole or not
// at all. It needs no daemon, and does not disturb one.
func Backup(ctx context.Context, h home.Home, path string) error {
	if err := h.CheckHost(); err != nil {
		return err
	}
	if _, err := os.Stat(h.Store()); errors.Is(err, fs.ErrNotExist) {
		return refuse(ErrBadInput, "there is no store in %s yet, so nothing to back up", h.State)
	}
	if _, err := os.Lstat(path); err == nil {
		return refuse(ErrBadInput, "%s exists already; name a new file", path)
	}
	drafts, err := os.MkdirTemp(filepath.Dir(path), ".duly-backup")
	if err != nil {
		return refuse(ErrBadInput, "cannot write to %s: %w; name a file in another folder", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(drafts)
	draft := filepath.Join(drafts, "draft")
	if err := store.Copy(ctx, h.Store(), draft); err != nil {
		return err
	}
	return publish(draft, path)
}

// Restore makes the backup at an absolute path the store of a home whose daemon is
// stopped. It returns the folder that now holds the store it replaced, if there was one.
//
// The backup cannot know what ran after it. So the environments are erased, which
// has the next daemon cancel the unfinished jobs where it might run tasks twice.
func Restore(ctx context.Context, h home.Home, path string) (replaced string, err error) {
	if _, err := os.Stat(path); err != nil {
		return "", refuse(ErrBadInput, "cannot read %s: %w", path, errors.Unwrap(err))
	}
	lock, err := h.Lock()
	if errors.Is(err, home.ErrLocked) {
		return "", refuse(ErrBadInput, "%w; stop it first with `duly daemon stop`", err)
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
		return "", refuse(ErrBadInput, "%w; name a file that `duly daemon backup` wrote", err)
	}
	db, err := store.Open(ctx, draft)
	if err != nil {
		return "", refuse(ErrBadInput, "cannot use %s: %w", path, errors.Unwrap(err))
	}
	if err := errors.Join(db.Revive(spentIDs(ctx, h)), db.Close()); err != nil {
		return "", err
	}
	if replaced, err = setAside(h); err != nil {
		return "", err
	}
	if err := setCheckpointsAside(h); err != nil {
		return "", err
	}
	envs := environments(h.Environments())
	if err := errors.Join(envs.keepOnly(func(model.JobID) bool { return false }), syncFolder(h.Environments())); err != nil {
		return "", err
	}
	return replaced, publish(draft, h.Store())
}

// spentByNow bounds the ids of workers and attempts that any store has given out
// so far: the clock, in microseconds, has outrun them.
//
// A worker's id names its spool, and so ties each result in that to one store.
// Every daemon numbers its new workers from here, so no store finds the spool of
// another, or of its own future before it was put back from a copy, under one of its ids.
func spentByNow() store.LastIDs {
	now := time.Now().UnixMicro()
	return store.LastIDs{Attempt: model.AttemptID(now), Worker: model.WorkerID(now)}
}

// spentIDs bounds the ids that a home has given out. Those of jobs are for
// people, and follow the last that has left a trace here.
func spentIDs(ctx context.Context, h home.Home) store.LastIDs {
	last := spentByNow()
	if _, err := os.Stat(h.Store()); err == nil {
		if db, err := store.Open(ctx, h.Store()); err == nil { // it may well be damaged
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

// setAside keeps the present store in a new folder. Its journal leaves, since it
// would damage another store; the main file stays in place until that replaces it.
func setAside(h home.Home) (folder string, err error) {
	if _, err := os.Stat(h.Store()); err == nil {
		if folder, err = os.MkdirTemp(h.State, "replaced-"); err != nil {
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
	jobs, _ := os.ReadDir(h.Checkpoints()) // there is none until the first save
	if len(jobs) == 0 {
		return nil
	}
	if err := os.MkdirAll(h.OldCheckpoints(), 0o700); err != nil {
		return err
	}
	return publish(h.Checkpoints(), filepath.Join(h.OldCheckpoints(), time.Now().UTC().Format("restore-20060102T150405.000")))
}

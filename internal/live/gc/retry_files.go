package gc

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// A job that is not done keeps its environment and its checkpoints for a retry, until gc removes them.

// RemoveUnneeded removes the environments and checkpoints of jobs that are done
// or gone, which a daemon that died may have left. It is called on the loop.
func (c *Collector) RemoveUnneeded(ctx context.Context) error {
	var cleaner files.Cleaner
	return errors.Join(
		c.removeUnneededEnvs(ctx),
		cleaner.RemoveFrom(c.deps.Home.Checkpoints(), trashOr(func(job model.JobID) bool { return !c.retriable(ctx, job) })),
	)
}

// NeedsEnv reports whether a retry or a notice may still need a job's environment. It is called on the loop.
func (c *Collector) NeedsEnv(ctx context.Context, job model.JobID) bool {
	return c.retriable(ctx, job) || c.deps.NoticeNeedsEnv(ctx, job)
}

func (c *Collector) removeUnneededEnvs(ctx context.Context) error {
	return c.deps.Envs.KeepOnly(func(job model.JobID) bool { return c.NeedsEnv(ctx, job) })
}

// retriable reports whether a job is unfinished or can be retried. If the store cannot be read, it says yes.
func (c *Collector) retriable(ctx context.Context, id model.JobID) bool {
	if c.deps.Loop.Core().Job(id) != nil {
		return true
	}
	job, err := c.deps.Store.Job(ctx, spec.Ref{ID: id})
	if err != nil {
		return !errors.Is(err, store.ErrNotFound)
	}
	return job.State != model.JobDone
}

// removeRetryFiles removes the environments and checkpoints of removed jobs, and
// the checkpoints of the jobs that ended long enough ago.
func (c *collection) removeRetryFiles(ctx context.Context) (err error) {
	if c.Jobs > 0 && !c.dryRun {
		err = c.deps.Loop.Do(ctx, loop.Request{Answer: func() error { return c.removeUnneededEnvs(ctx) }})
	}
	cleaner := files.Cleaner{DryRun: c.dryRun}
	folders, _ := os.ReadDir(c.deps.Home.Checkpoints()) // There is no folder until the first checkpoint.
	for _, folder := range folders {
		if id, notID := strconv.ParseInt(folder.Name(), 10, 64); notID == nil {
			path := filepath.Join(c.deps.Home.Checkpoints(), folder.Name())
			err = errors.Join(err, c.removeCheckpointsIfOld(ctx, model.JobID(id), path, &cleaner))
		}
	}
	if age := c.Ages.Checkpoints; age != nil {
		cleaner.Age = duration(*age)
		err = errors.Join(err, cleaner.RemoveFrom(c.deps.Home.OldCheckpoints(), nil))
	}
	c.Checkpoints = cleaner.Freed
	return err
}

// removeCheckpointsIfOld checks a job's age and moves its folder to the trash within one turn
// of the loop, so that no retry can come between. The slow deletion follows outside the loop.
func (c *collection) removeCheckpointsIfOld(ctx context.Context, job model.JobID, folder string, cleaner *files.Cleaner) error {
	trash, err := loop.Read(ctx, c.deps.Loop, func() (files.CheckpointStore, error) {
		switch {
		case !c.checkpointsAreOld(ctx, job):
			return "", nil
		case c.dryRun:
			return files.CheckpointStore(folder), nil
		default:
			return TrashCheckpoints(c.deps.Home, folder)
		}
	})
	if errors.Is(err, os.ErrNotExist) {
		return nil // The job has just finished, and the daemon has erased its checkpoints.
	}
	if err != nil || trash == "" {
		return err
	}
	if err := cleaner.RemoveFrom(string(trash), nil); err != nil || c.dryRun {
		return err
	}
	return trash.Erase()
}

// checkpointsAreOld goes by the end of a job, or of its pipeline if it is a step.
func (c *collection) checkpointsAreOld(ctx context.Context, id model.JobID) bool {
	job, err := c.deps.Store.Job(ctx, spec.Ref{ID: id})
	if err != nil {
		return errors.Is(err, store.ErrNotFound)
	}
	if job.Pipeline != 0 {
		job, err = c.deps.Store.Job(ctx, spec.Ref{ID: job.Pipeline})
	}
	if err != nil || !job.State.Over() {
		return false
	}
	// In a dry run, a job that would have been removed by now is still in the store.
	return c.isOld(job.Finished, c.Ages.Checkpoints) || c.dryRun && c.isOld(job.Finished, c.Ages.Jobs)
}

// TrashCheckpoints renames a job's or a task's folder of checkpoints before it is
// deleted, so that no task can resume from half a checkpoint. It returns the new folder.
func TrashCheckpoints(h home.Home, folder string) (files.CheckpointStore, error) {
	trash := filepath.Join(h.Checkpoints(), trashPrefix+rand.Text())
	return files.CheckpointStore(trash), durable.Rename(folder, trash)
}

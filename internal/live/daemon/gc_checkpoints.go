package daemon

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// A job that is not done keeps its environment and its checkpoints for a retry, until gc removes them.

// retriable reports whether a job is unfinished or can be retried. In doubt it can.
func (d *Daemon) retriable(ctx context.Context, id model.JobID) bool {
	if d.jobs[id] != nil {
		return true
	}
	job, err := d.store.Job(ctx, spec.Ref{ID: id})
	if err != nil {
		return !errors.Is(err, store.ErrNotFound)
	}
	return job.State != model.JobDone
}

// eraseUnneeded removes what was kept for jobs that are done or gone, as a daemon that died may have left it.
func (d *Daemon) eraseUnneeded(ctx context.Context) error {
	var broom files.Cleaner
	return errors.Join(d.eraseUnneededEnvs(ctx), broom.RemoveFrom(d.config.Home.Checkpoints(), func(name string) bool {
		id, err := strconv.ParseInt(name, 10, 64)
		if err != nil {
			return strings.HasPrefix(name, trashPrefix)
		}
		return !d.retriable(ctx, model.JobID(id))
	}))
}

func (d *Daemon) eraseUnneededEnvs(ctx context.Context) error {
	return d.envs.KeepOnly(func(id model.JobID) bool { return d.retriable(ctx, id) || d.hasCommandToRun(ctx, id) })
}

// removeKeptForRetries removes the environments and checkpoints of the jobs that
// gc has removed, and the checkpoints of those that ended long enough ago.
func (c *collector) removeKeptForRetries(ctx context.Context) (err error) {
	if c.Collected.Jobs > 0 && !c.dryRun {
		err = c.onLoop(ctx, func() error { return c.eraseUnneededEnvs(ctx) })
	}
	broom := files.Cleaner{DryRun: c.dryRun}
	folders, _ := os.ReadDir(c.config.Home.Checkpoints()) // there is none until the first save
	for _, folder := range folders {
		if id, notID := strconv.ParseInt(folder.Name(), 10, 64); notID == nil {
			err = errors.Join(err, c.removeCheckpointsOf(ctx, model.JobID(id), &broom))
		}
	}
	if age := c.Ages.Checkpoints; age != nil {
		broom.Age = time.Duration(*age) * time.Millisecond
		err = errors.Join(err, broom.RemoveFrom(c.config.Home.OldCheckpoints(), nil))
	}
	c.Checkpoints = broom.Freed
	return err
}

// removeCheckpointsOf judges a job and sets its folder aside within one turn of
// the loop, so that no retry can come between. The slow deletion follows outside it.
func (c *collector) removeCheckpointsOf(ctx context.Context, job model.JobID, broom *files.Cleaner) error {
	var doomed files.CheckpointStore
	err := c.onLoop(ctx, func() (err error) {
		switch {
		case !c.checkpointsExpired(ctx, job):
		case c.dryRun:
			doomed = files.CheckpointStore(c.jobVault(job))
		default:
			doomed, err = c.trashCheckpoints(c.jobVault(job))
		}
		return err
	})
	if errors.Is(err, os.ErrNotExist) { // the job has just been done
		return nil
	}
	if err != nil || doomed == "" {
		return err
	}
	if err := broom.RemoveFrom(string(doomed), nil); err != nil || c.dryRun {
		return err
	}
	return doomed.Erase()
}

func (c *collector) checkpointsExpired(ctx context.Context, id model.JobID) bool {
	job, err := c.store.Job(ctx, spec.Ref{ID: id})
	if err != nil {
		return errors.Is(err, store.ErrNotFound)
	}
	if job.Pipeline != 0 {
		job, err = c.store.Job(ctx, spec.Ref{ID: job.Pipeline})
	}
	if err != nil || !job.State.Over() {
		return false
	}
	older := func(age *model.Duration) bool { return age != nil && job.Finished.Add(*age) <= c.now }
	return older(c.Ages.Checkpoints) || c.dryRun && older(c.Ages.Jobs)
}

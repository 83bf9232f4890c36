package gc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// jobsPerPage are looked at in one turn of the loop. More would need fewer commits, but hold up the loop for longer.
	jobsPerPage = 100
	// trashPrefix marks a folder that is yet to be deleted. A retry may fill a new one under the old name meanwhile.
	trashPrefix = "removed-"
)

// removeJobs removes old jobs from the store, and moves the logs of those that only lose their logs to the trash.
func (c *collection) removeJobs(ctx context.Context) error {
	var renameErr error
	err := c.eachPage(ctx, func(page []store.JobRange) error {
		removal := c.pick(page)
		if c.dryRun {
			c.dryRunLogs = append(c.dryRunLogs, removal.Logs...)
			return nil
		}
		c.deps.Loop.Batch().Removal = removal
		c.deps.Loop.AfterCommit(func() {
			for _, job := range removal.Logs {
				trash := filepath.Join(c.deps.Home.Logs(), trashPrefix+rand.Text())
				renameErr = errors.Join(renameErr, os.Rename(logsDir(c.deps.Home, job), trash))
			}
		})
		return nil
	})
	return errors.Join(err, renameErr)
}

// eachPage goes through the history. A page is read, handled and committed within
// one turn of the loop, so that no retry or --after can come between.
func (c *collection) eachPage(ctx context.Context, handle func([]store.JobRange) error) (err error) {
	var after model.JobID
	more := c.Ages.Jobs != nil || c.Ages.Logs != nil
	for more && err == nil {
		err = c.deps.Loop.Do(ctx, loop.Request{Mode: loop.Cleanup, Decide: func() error {
			page, err := c.deps.Store.JobRanges(ctx, after, jobsPerPage)
			more = len(page) > 0
			if err != nil || !more {
				return err
			}
			after = page[len(page)-1].Last
			return handle(page)
		}})
	}
	return err
}

// pick returns what is to be removed of a page, and counts it. In a dry run, Logs
// also lists the logs that would go together with their jobs.
func (c *collection) pick(page []store.JobRange) (removal store.Removal) {
	var parents []model.JobID
	for job := range c.deps.Loop.Core().Jobs() {
		parents = append(parents, job.After...)
	}
	slices.Sort(parents)
	for _, jobs := range page {
		whole := c.isOld(jobs.Ended, c.Ages.Jobs)
		if !whole && !c.isOld(jobs.Ended, c.Ages.Logs) {
			continue
		}
		next, _ := slices.BinarySearch(parents, jobs.First)
		hasUnfinishedChild := next < len(parents) && parents[next] <= jobs.Last
		if jobs.Noticed || hasUnfinishedChild {
			c.Needed++
			continue
		}
		if whole {
			removal.Jobs = append(removal.Jobs, jobs)
			c.Jobs++
			c.Tasks += jobs.Tasks
		}
		if !whole || c.dryRun {
			removal.Logs = append(removal.Logs, c.withLogs(jobs)...)
		}
	}
	return removal
}

func (c *collection) withLogs(jobs store.JobRange) (ids []model.JobID) {
	for id := jobs.First; id <= jobs.Last; id++ {
		if _, err := os.Lstat(logsDir(c.deps.Home, id)); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

func logsDir(h home.Home, job model.JobID) string { return filepath.Join(h.Logs(), fmt.Sprint(job)) }

// trashOr returns a filter of folder names. It picks the trash, and the folders of the jobs that unwanted picks.
func trashOr(unwanted func(model.JobID) bool) func(name string) bool {
	return func(name string) bool {
		id, err := strconv.ParseInt(name, 10, 64)
		if err != nil {
			return strings.HasPrefix(name, trashPrefix)
		}
		return unwanted(model.JobID(id))
	}
}

// removeLogs deletes the trash and the logs of removed jobs. That includes those
// that a site has sent home since, and those that an earlier collection did not get to.
func (c *collection) removeLogs(ctx context.Context) error {
	if err := c.deps.CheckHome(); err != nil {
		return err
	}
	cleaner := files.Cleaner{DryRun: c.dryRun, Freed: c.Logs}
	err := cleaner.RemoveFrom(c.deps.Home.Logs(), trashOr(func(job model.JobID) bool {
		_, picked := slices.BinarySearch(c.dryRunLogs, job)
		_, err := c.deps.Store.RemovedJob(ctx, job)
		return picked || err == nil
	}))
	c.Logs = cleaner.Freed
	return err
}

// removeOrphanRows deletes the tasks and attempts of removed jobs, a few in each commit.
func (c *collection) removeOrphanRows(ctx context.Context) (err error) {
	for more := !c.dryRun; more && err == nil; {
		more, err = loop.Change(ctx, c.deps.Loop, loop.Cleanup,
			func() error {
				c.deps.Loop.Batch().Removal.OrphanRows = true
				return nil
			},
			func() (bool, error) { return c.deps.Store.HasOrphanRows(ctx) })
	}
	return err
}

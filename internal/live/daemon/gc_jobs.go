package daemon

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
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// jobsPerTurn bounds how long gc holds up the loop.
	jobsPerTurn = 100
	// trashPrefix marks a folder of logs that is yet to be deleted. A retry may fill a new one meanwhile.
	trashPrefix = "removed-"
)

func (c *collector) removeJobs(ctx context.Context) error {
	err := c.eachPage(ctx, c.removeAmong)
	return errors.Join(err, c.renameErr)
}

// eachPage goes through the history. Each page is judged and removed within
// one turn of the loop, so that no retry or --after can come between.
func (c *collector) eachPage(ctx context.Context, remove func([]store.JobRange) error) (err error) {
	var after model.JobID
	for more := c.Ages.Jobs != nil || c.Ages.Logs != nil; more && err == nil; {
		err = c.Do(ctx, loop.Request{Mode: loop.Cleanup, Decide: func() error {
			spans, err := c.store.JobRanges(ctx, after, jobsPerTurn)
			if more = len(spans) > 0; !more || err != nil {
				return err
			}
			after = spans[len(spans)-1].Last
			return remove(spans)
		}})
	}
	return err
}

func (c *collector) removeAmong(spans []store.JobRange) error {
	var whole []store.JobRange
	var logs []model.JobID
	parents := c.parents()
	for _, span := range spans {
		older := func(age *model.Duration) bool {
			return age != nil && span.Ended != model.Never && span.Ended.Add(*age) <= c.now
		}
		next, _ := slices.BinarySearch(parents, span.First)
		switch {
		case !older(c.Ages.Jobs) && !older(c.Ages.Logs):
		case span.Noticed || next < len(parents) && parents[next] <= span.Last:
			c.Needed++
		case older(c.Ages.Jobs):
			whole, c.Collected.Jobs, c.Tasks = append(whole, span), c.Collected.Jobs+1, c.Tasks+span.Tasks
			if c.dryRun {
				logs = append(logs, c.withLogs(span)...)
			}
		default:
			logs = append(logs, c.withLogs(span)...)
		}
	}
	if c.dryRun || len(whole)+len(logs) == 0 {
		c.doomed = append(c.doomed, logs...)
		return nil
	}
	c.pending.Removal = store.Removal{Jobs: whole, Logs: logs}
	c.AfterCommit(func() {
		for _, job := range logs {
			trash := filepath.Join(c.config.Home.Logs(), trashPrefix+rand.Text())
			c.renameErr = errors.Join(c.renameErr, os.Rename(c.jobLogs(job), trash))
		}
	})
	return nil
}

// parents returns, in order, the jobs that unfinished ones come after.
func (d *Daemon) parents() (ids []model.JobID) {
	for job := range d.core.Jobs() {
		ids = append(ids, job.After...)
	}
	slices.Sort(ids)
	return ids
}

func (d *Daemon) jobLogs(job model.JobID) string {
	return filepath.Join(d.config.Home.Logs(), fmt.Sprint(job))
}

func (d *Daemon) withLogs(span store.JobRange) (jobs []model.JobID) {
	for job := span.First; job <= span.Last; job++ {
		if _, err := os.Lstat(d.jobLogs(job)); err == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// removeLogs deletes the trash and the logs of removed jobs, also those that a
// site has brought home since, or that an earlier gc did not get to.
func (c *collector) removeLogs(ctx context.Context) error {
	if err := c.CheckHome(); err != nil {
		return err
	}
	broom := files.Cleaner{DryRun: c.dryRun, Freed: c.Logs}
	err := broom.RemoveFrom(c.config.Home.Logs(), func(name string) bool {
		id, err := strconv.ParseInt(name, 10, 64)
		if err != nil {
			return strings.HasPrefix(name, trashPrefix)
		}
		_, doomed := slices.BinarySearch(c.doomed, model.JobID(id))
		_, err = c.store.RemovedJob(ctx, model.JobID(id))
		return doomed || err == nil
	})
	c.Logs = broom.Freed
	return err
}

func (c *collector) clearLitter(ctx context.Context) (err error) {
	for more := !c.dryRun; more && err == nil; {
		more, err = loop.Change(ctx, c, loop.Cleanup,
			func() error {
				c.pending.Removal.OrphanRows = true
				return nil
			},
			func() (bool, error) { return c.store.HasOrphanRows(ctx) })
	}
	return err
}

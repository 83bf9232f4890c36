package gc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// makeRoom comes first on a full disk, where the store cannot record a removal.
// It empties the folders of the logs that are to go, and frees the reserve.
func (c *collection) makeRoom(ctx context.Context) error {
	var cleaner files.Cleaner
	preview := &collection{Collector: c.Collector, Result: Result{Ages: c.Ages}, dryRun: true}
	err := preview.eachPage(ctx, func(page []store.JobRange) (err error) {
		for _, job := range preview.pick(page).Logs {
			err = errors.Join(err, cleaner.RemoveFrom(logsDir(c.deps.Home, job), nil))
		}
		return err
	})
	c.Logs.Bytes = cleaner.Bytes
	if err != nil {
		return err
	}
	return c.deps.Home.FreeReserve()
}

// removeLogsOfUnfinished removes the logs of the ended attempts of unfinished jobs. It is the
// last resort if the user has named an age and the disk is still full, because a job whose
// own logs fill the disk can neither end nor be cancelled.
func (c *Collector) removeLogsOfUnfinished(ctx context.Context, age model.Duration, freed *files.Freed) error {
	var removeErr error
	err := c.deps.Loop.Do(ctx, loop.Request{Mode: loop.Cleanup, Decide: func() error {
		removal := &c.deps.Loop.Batch().Removal
		for job := range c.deps.Loop.Core().Jobs() {
			open := map[string]bool{}
			for _, a := range job.Attempts {
				open[fmt.Sprint(a.ID)] = true
			}
			cleaner := files.Cleaner{Age: duration(age)}
			err := cleaner.RemoveFrom(logsDir(c.deps.Home, job.ID), func(name string) bool {
				attempt, _, _ := strings.Cut(name, ".")
				return !open[attempt]
			})
			removeErr = errors.Join(removeErr, err)
			if cleaner.Items > 0 {
				removal.Logs = append(removal.Logs, job.ID)
				freed.Items++
				freed.Bytes += cleaner.Bytes
			}
		}
		return nil
	}})
	return errors.Join(removeErr, err)
}

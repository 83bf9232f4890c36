package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// makeRoom comes first in a gc. On a full disk the store cannot note a removal,
// so this empties the folders of the logs that are to go, and frees the reserve.
func (c *collector) makeRoom(ctx context.Context) error {
	if c.dryRun || c.config.Home.CheckRoom(roomToGoOn) == nil {
		return nil
	}
	var broom files.Cleaner
	preview := &collector{Daemon: c.Daemon, Collected: Collected{Ages: c.Ages}, dryRun: true}
	err := preview.eachPage(ctx, func(spans []store.JobRange) error {
		preview.doomed = nil
		err := preview.removeAmong(spans)
		for _, job := range preview.doomed {
			err = errors.Join(err, broom.RemoveFrom(c.jobLogs(job), nil))
		}
		return err
	})
	c.Logs.Bytes = broom.Bytes
	if err != nil {
		return err
	}
	return c.config.Home.FreeReserve()
}

// removeLogsOfUnfinished is the last resort of a gc whose user has named an age. A
// job whose own logs fill the disk can neither end nor be cancelled, so if the disk
// is still full, this removes the logs of the ended attempts of unfinished jobs.
func (d *Daemon) removeLogsOfUnfinished(ctx context.Context, age model.Duration, haul *files.Freed) error {
	if d.config.Home.CheckRoom(roomToGoOn) == nil {
		return nil
	}
	var err error
	refused := d.Do(ctx, loop.Request{Mode: loop.Cleanup, Decide: func() error {
		var stripped []model.JobID
		for job := range d.core.Jobs() {
			open := map[string]bool{}
			for _, a := range job.Attempts {
				open[fmt.Sprint(a.ID)] = true
			}
			broom := files.Cleaner{Age: time.Duration(age) * time.Millisecond}
			err = errors.Join(err, broom.RemoveFrom(d.jobLogs(job.ID), func(name string) bool {
				attempt, _, _ := strings.Cut(name, ".")
				return !open[attempt]
			}))
			if broom.Items > 0 {
				stripped = append(stripped, job.ID)
				haul.Items, haul.Bytes = haul.Items+1, haul.Bytes+broom.Bytes
			}
		}
		d.pending.Removal.Logs = stripped
		return nil
	}})
	return errors.Join(err, refused)
}

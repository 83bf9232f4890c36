package daemon

import (
	"context"
	"errors"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/store"
)

// makeRoom comes first in a gc. On a full disk the store cannot note a removal,
// so this empties the folders of the logs that are to go, and frees the reserve.
func (c *collector) makeRoom(ctx context.Context) error {
	if c.dryRun || c.config.Home.CheckRoom(roomToGoOn) == nil {
		return nil
	}
	var broom files.Broom
	preview := &collector{Daemon: c.Daemon, Collected: Collected{Ages: c.Ages}, dryRun: true}
	err := preview.eachPage(ctx, func(spans []store.Span) error {
		preview.doomed = nil
		err := preview.removeAmong(spans)
		for _, job := range preview.doomed {
			err = errors.Join(err, broom.TakeFrom(c.jobLogs(job), nil))
		}
		return err
	})
	c.Logs.Bytes = broom.Bytes
	if err != nil {
		return err
	}
	return c.config.Home.FreeReserve()
}

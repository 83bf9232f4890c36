package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/store"
)

// ErrRoomAgain is how Run ends when a disk that was full has room again. Close
// the daemon and open another, which goes on from the last commit.
var ErrRoomAgain = errors.New("the disk has room again")

const (
	// roomToGoOn is enough for the reserve file, and as much again for the first commits.
	roomToGoOn = 2 * home.ReserveSize
	// roomToReport is what a runner needs to write down a result, or the link to bring home a short log.
	roomToReport = 4 << 10
	// roomCheckInterval trades how soon the daemon goes on against the writes that each check costs.
	roomCheckInterval = time.Second
)

// isDiskFull reports whether a commit failed because the disk is full. The store cannot tell that from other faults of a disk.
func (d *Daemon) isDiskFull(failure error) bool {
	return errors.Is(failure, store.ErrFull) && d.config.Home.CheckRoom(roomToGoOn) != nil
}

// stall takes the loop's place once a commit has failed for want of room. The
// daemon schedules nothing, and refuses every change with that failure. It still
// answers from the last commit and runs gc, so that the user can make room.
func (d *Daemon) stall(ctx context.Context) error {
	d.config.Log.Error("scheduling nothing until the disk has room", "error", d.failure)
	d.link.Close() // Otherwise the logs that it brings home would take the room that gc needs.
	if err := d.forgetUncommitted(ctx); err != nil {
		return failAll(d.unanswered, errors.Join(d.failure, err))
	}
	for _, r := range d.unanswered {
		r.done <- d.answerStalled(r)
	}
	ticker := time.NewTicker(roomCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-d.homeInPlace.Done():
			return context.Cause(d.homeInPlace)
		case <-ticker.C:
			if d.mayGoOn() {
				return ErrRoomAgain
			}
		case r := <-d.requests:
			if r.changesState() && d.mayGoOn() {
				r.done <- loop.ErrStopped // The client will send it to the next daemon.
				return ErrRoomAgain
			}
			r.done <- d.answerStalled(r)
		}
	}
}

// forgetUncommitted puts the core and the series back to what the store holds.
func (d *Daemon) forgetUncommitted(ctx context.Context) error {
	snapshot, err := d.store.Load(ctx)
	if err != nil {
		return err
	}
	d.pending = pending{}
	if err := d.buildCore(snapshot); err != nil {
		return err
	}
	return d.Series.Load(ctx)
}

// mayGoOn reports whether there is room, and no gc that a restart would cut off.
func (d *Daemon) mayGoOn() bool {
	return !d.GC.Running() && d.CheckHome() == nil && d.config.Home.CheckRoom(roomToGoOn) == nil
}

func (d *Daemon) answerStalled(r *request) error {
	if err := d.CheckHome(); err != nil {
		return err
	}
	if r.changesState() {
		return d.failure
	}
	d.now = max(d.now, d.readClock())
	d.Sites.Reload() // The retention that gc goes by may have changed.
	if r.Mode == loop.Cleanup {
		d.pending = pending{} // The core and the configuration must not get into this commit.
		return d.serveCleanup(r)
	}
	return r.answer()
}

// changesState reports whether a request must be refused while the disk is full.
func (r *request) changesState() bool { return r.Decide != nil && r.Mode != loop.Cleanup }

// roomNeeded returns the bytes that must be free on the disk for a job to end.
func (d *Daemon) roomNeeded() int64 {
	if d.stalled {
		return roomToGoOn
	}
	return roomToReport
}

package link

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// The pauses between tries at a blocked copy double from the first to the last.
	// The last is well within the time for which an idle runner stays.
	firstCopyPause = 250 * time.Millisecond
	lastCopyPause  = time.Minute
	// copyTimeout is how long a copy is tried again. It gives the user a night
	// and a day to act, and bounds how long the attempt holds its place at the site.
	copyTimeout = 24 * time.Hour
)

// BlockedCopy is an attempt that has succeeded, and whose outputs wait for something at home.
type BlockedCopy struct {
	Attempt model.AttemptID
	Job     model.JobID
	Task    model.TaskNumber
	Site    model.SiteName
	Cause   string // worded for the user
}

// BlockedCopies returns those that wait now, in order of attempt.
func (l *Link) BlockedCopies() []BlockedCopy {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.SortedFunc(maps.Values(l.blocked), func(a, b BlockedCopy) int { return cmp.Compare(a.Attempt, b.Attempt) })
}

// retryCopy calls copyOutputs until that no longer fails for a cause at home.
// The attempt's end waits in its spool meanwhile, so the next daemon tries again too.
func (w *worker) retryCopy(ctx context.Context, t *tracked, copyOutputs func() error) error {
	defer w.noteBlocked(t, nil)
	giveUp := time.Now().Add(copyTimeout)
	pause := backoff.Backoff{First: firstCopyPause, Max: lastCopyPause}
	for {
		err := copyOutputs()
		if !files.FailedAtHome(err) || time.Now().After(giveUp) {
			return err
		}
		if w.holdsUpOrders() {
			return fmt.Errorf("%w; its runner is gone and other tasks wait for a new one, so the copy is not tried again", err)
		}
		w.noteBlocked(t, err)
		if !pause.Wait(ctx) {
			return ctx.Err()
		}
	}
}

// holdsUpOrders reports whether the worker is gone and has orders. The core
// places those anew only when it hears so, which is after the worker's last copy.
func (w *worker) holdsUpOrders() bool {
	w.link.mu.Lock()
	defer w.link.mu.Unlock()
	return w.untilGone.Err() != nil && len(w.ordered) > 0
}

// noteBlocked records what a copy waits for, which is nil once it waits no more.
// It also tells the runner to stay, since the core may give that further tasks.
func (w *worker) noteBlocked(t *tracked, cause error) {
	l, id := w.link, t.files.Attempt
	l.mu.Lock()
	defer l.mu.Unlock()
	if cause == nil {
		delete(l.blocked, id)
		return
	}
	l.blocked[id] = BlockedCopy{Attempt: id, Job: t.task.job, Task: t.task.number, Site: w.site.name, Cause: cause.Error()}
	if w.untilGone.Err() == nil {
		w.outbox.Staging = append(w.outbox.Staging, spool.Staging{Attempt: id})
		w.posted.raise()
	}
}

package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Checkpoint has an attempt save, and if leaving then end.
func (l *Link) Checkpoint(w *model.Worker, attempt model.AttemptID, leaving bool) {
	l.updateWorker(w, false, func(to *worker) {
		if leaving {
			to.outbox.Suspend = append(to.outbox.Suspend, attempt)
		} else {
			to.outbox.Save = append(to.outbox.Save, attempt)
		}
	})
}

// saveCopies is the state of copying an attempt's saves home, one at a time. The core hears of a save only once it
// is home, and of the attempt's end only after that.
type saveCopies struct {
	reports []spool.Report     // The saves that the core has not heard of.
	last    copiedSave         // The newest save that is home.
	failure error              // Why the last copy failed, if it did.
	stop    context.CancelFunc // It is nil unless a copy is under way.
	ended   *core.Ended        // The attempt's end, if that waits for the copy.
}

type copiedSave struct {
	count int
	size  model.Bytes
	took  model.Duration
}

func (h *saveCopies) abandon() {
	if h.stop != nil {
		h.stop()
	}
}

// handleSave takes in the report of a save, and starts to copy it unless a copy is under way. The caller holds
// Link.mu.
func (w *worker) handleSave(report spool.Report) {
	t := w.link.tracked[report.Attempt]
	if t == nil || t.stopping || w.untilReleased.Err() != nil {
		return
	}
	h := &t.saves
	h.reports = append(h.reports, report)
	if h.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(w.untilReleased)
	h.stop = cancel
	w.copies.Go(func() {
		defer cancel()
		w.link.mu.Lock()
		defer w.link.mu.Unlock()
		for w.reportSaves(h) && ctx.Err() == nil {
			w.fetchSave(ctx, t)
		}
		ended := h.ended
		h.stop = nil
		h.ended = nil
		if ended != nil && w.untilReleased.Err() == nil {
			w.handleEnd(*ended)
		}
	})
}

// reportSaves tells the core of the save that is home, whose report may come before
// or after it, and says whether a newer one is known. The caller holds Link.mu.
func (w *worker) reportSaves(h *saveCopies) bool {
	for _, r := range h.reports {
		if r.Count == h.last.count {
			w.link.deliver(core.Saved{
				Attempt: r.Attempt, Count: r.Count, Took: r.Takes, At: r.End, Signalled: r.Signalled, Copied: h.last.took, Size: h.last.size,
			})
		}
	}
	h.reports = slices.DeleteFunc(h.reports, func(r spool.Report) bool { return r.Count <= h.last.count })
	return len(h.reports) > 0
}

// fetchSave copies the newest save. The caller holds Link.mu, which is let go meanwhile.
func (w *worker) fetchSave(ctx context.Context, t *tracked) {
	h, began := &t.saves, time.Now()
	wanted := h.reports[len(h.reports)-1]
	w.link.mu.Unlock()
	var count int
	var size model.Bytes
	err := w.link.checkHome()
	if err == nil {
		count, size, err = w.site.transfer.FetchCheckpoint(ctx, w.filesOf(t))
	}
	if err == nil && count < wanted.Count {
		err = files.ErrLost
	}
	w.link.mu.Lock()
	h.failure = err
	switch {
	case err == nil:
		h.last = copiedSave{count, size, model.Duration(time.Since(began).Milliseconds())}
	case ctx.Err() == nil:
		h.failure = fmt.Errorf("its checkpoint did not come home from site %s: %w", w.site.name, err)
		h.reports = slices.DeleteFunc(h.reports, func(r spool.Report) bool { return r.Count <= wanted.Count })
		w.link.deliver(core.Missed{Attempt: wanted.Attempt, Miss: model.Miss{At: wanted.End, Why: h.failure.Error()}})
	}
}

// waitsForSave reports whether an attempt's end must wait for a copy. If not, it
// sees to it that the attempt counts as moved only if its last save is home.
// Otherwise it could start from the same one for ever.
func (t *tracked) waitsForSave(ended *core.Ended) bool {
	switch h := &t.saves; {
	case h.stop != nil:
		h.ended = new(*ended)
		if ended.Outcome == model.Done {
			h.stop()
		}
		return true
	case ended.Outcome != model.Moved:
	case t.stopping:
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	case errors.Is(h.failure, files.ErrLost):
		ended.Outcome, ended.Exit = model.Lost, model.Exit{Message: h.failure.Error()}
	case h.failure != nil:
		ended.Outcome, ended.Exit = model.Failed, model.Exit{Message: h.failure.Error()}
	}
	return false
}

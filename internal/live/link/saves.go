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
	l.tell(w, false, func(to *worker) {
		if leaving {
			to.outbox.Suspend = append(to.outbox.Suspend, attempt)
		} else {
			to.outbox.Save = append(to.outbox.Save, attempt)
		}
	})
}

// homing is an attempt's saves on their way home, one at a time. The core hears
// of a save only once it is there, and of the attempt's end only after that.
type homing struct {
	reports []spool.Report     // of the saves that the core has not heard of
	last    copied             // the newest that is home
	failure error              // of the last copy
	stop    context.CancelFunc // nil unless a copy is under way
	ended   *core.Ended        // waits for that
}

type copied struct {
	count int
	size  model.Bytes
	took  model.Duration
}

func (h *homing) abandon() {
	if h.stop != nil {
		h.stop()
	}
}

// saved takes in the report of a save. The caller holds Link.mu.
func (w *worker) saved(report spool.Report) {
	e := w.link.errands[report.Attempt]
	if e == nil || e.unwanted || w.held.Err() != nil {
		return
	}
	h := &e.homing
	if h.reports = append(h.reports, report); h.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(w.held)
	h.stop = cancel
	w.copies.Go(func() {
		defer cancel()
		w.link.mu.Lock()
		defer w.link.mu.Unlock()
		for w.announce(h) && ctx.Err() == nil {
			w.secure(ctx, e)
		}
		ended := h.ended
		if h.stop, h.ended = nil, nil; ended != nil && w.held.Err() == nil {
			w.conclude(*ended)
		}
	})
}

// announce tells the core of the save that is home, whose report may come before
// or after it, and says whether a newer one is known. The caller holds Link.mu.
func (w *worker) announce(h *homing) bool {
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

// secure copies the newest save. The caller holds Link.mu, which is let go meanwhile.
func (w *worker) secure(ctx context.Context, e *errand) {
	h, began := &e.homing, time.Now()
	wanted := h.reports[len(h.reports)-1]
	w.link.mu.Unlock()
	var count int
	var size model.Bytes
	err := w.link.checkHome()
	if err == nil {
		count, size, err = w.site.courier.Secure(ctx, w.trip(e))
	}
	if err == nil && count < wanted.Count {
		err = files.ErrLost
	}
	w.link.mu.Lock()
	switch h.failure = err; {
	case err == nil:
		h.last = copied{count, size, model.Duration(time.Since(began).Milliseconds())}
	case ctx.Err() == nil:
		h.failure = fmt.Errorf("its checkpoint did not come home from site %s: %w", w.site.name, err)
		h.reports = slices.DeleteFunc(h.reports, func(r spool.Report) bool { return r.Count <= wanted.Count })
		w.link.deliver(core.Missed{Attempt: wanted.Attempt, Miss: model.Miss{At: wanted.End, Why: h.failure.Error()}})
	}
}

// holdsBack reports whether an attempt's end must wait for a copy. If not, it
// sees to it that the attempt counts as moved only if its last save is home.
// Otherwise it could start from the same one for ever.
func (e *errand) holdsBack(ended *core.Ended) bool {
	switch h := &e.homing; {
	case h.stop != nil:
		if h.ended = new(*ended); ended.Outcome == model.Done {
			h.stop()
		}
		return true
	case ended.Outcome != model.Moved:
	case e.unwanted:
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	case errors.Is(h.failure, files.ErrLost):
		ended.Outcome, ended.Exit = model.Lost, model.Exit{Message: h.failure.Error()}
	case h.failure != nil:
		ended.Outcome, ended.Exit = model.Failed, model.Exit{Message: h.failure.Error()}
	}
	return false
}

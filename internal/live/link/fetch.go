package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// goneWithin is how long an engine may take to report the end of a worker whose files are lost.
const goneWithin = 10 * time.Second

// handleEnd delivers the end of an attempt to the core, once its saves and outputs are home. The caller holds
// Link.mu.
func (w *worker) handleEnd(ended core.Ended) {
	l, e := w.link, w.link.tracked[ended.Attempt]
	if code := ended.Exit.Code; ended.Outcome == model.Failed && code != nil && *code == 0 {
		ended.Final = true // It may have finished, and is under --once.
	}
	if e == nil {
		if ended.InputsCopied {
			ended.Outcome = model.Lost // It ran among copies that are no longer tracked, so this report is stale.
		}
		l.deliver(ended)
		return
	}
	ended.Final = ended.Final || e.badInput && ended.Start == model.Never
	remarkOnSetAside(&ended, e.setAside)
	e.setAside = nil // An end that waits for a save comes here again.
	switch {
	case e.published != nil:
		ended = *e.published // It is delivered once more, so that the site gets to forget it.
	case e.waitsForSave(&ended), ended.InputsCopied && e.fetching:
		return
	case ended.Outcome != model.Done:
	case !ended.InputsCopied:
		// It wrote in place, so no other attempt of its task may publish over that.
		if l.publishing[e.task] == nil {
			l.publishing[e.task] = e
		}
	case e.stopping:
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	default:
		w.beginFetch(e, ended)
		return
	}
	if ended.InputsCopied {
		w.noteLeftover(e, e.published != nil)
	}
	l.deliver(ended)
}

// beginFetch starts to copy a success's outputs in the background. The caller holds Link.mu.
func (w *worker) beginFetch(e *tracked, ended core.Ended) {
	e.cancelCopy()
	ctx, cancel := context.WithCancel(w.held)
	e.fetching = true
	e.cancelCopy = cancel
	w.copies.Go(func() {
		defer cancel()
		w.fetchOutputs(ctx, e, ended)
	})
}

// fetchOutputs brings a success's outputs home, and delivers its end. If they cannot come, the attempt fails or is
// lost.
func (w *worker) fetchOutputs(ctx context.Context, e *tracked, ended core.Ended) {
	l := w.link
	err := w.retryCopy(ctx, e, func() error { return w.fetchAndPublish(ctx, e, &ended) })
	switch {
	case w.held.Err() != nil:
		return
	case err == nil:
	case errors.Is(err, context.Canceled):
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	default:
		ended.Outcome = model.Failed
		ended.Exit = model.Exit{Message: fmt.Sprintf("its outputs did not come home from site %s: %v", w.site.name, err)}
		if errors.Is(err, files.ErrLost) {
			ended.Outcome, ended.Crash = model.Lost, w.awaitCrash()
		}
		ended.Final = files.FailedAtHome(err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	w.noteLeftover(e, err == nil)
	l.deliver(ended)
}

// awaitCrash returns the crash, if any, that took the files of a worker which cannot outlast it, such as a pod.
// Without that, a task whose outputs get its pod evicted would be rerun for ever.
func (w *worker) awaitCrash() model.Crash {
	if !w.site.ephemeral() {
		return ""
	}
	backoff.Sleep(w.alive, goneWithin)
	w.link.mu.Lock()
	defer w.link.mu.Unlock()
	return w.end.Crash
}

// fetchAndPublish tries once to copy a success's outputs and put them in their places. If it can, it completes the attempt's end.
func (w *worker) fetchAndPublish(ctx context.Context, e *tracked, ended *core.Ended) error {
	attempt := w.filesOf(e)
	defer w.removeDrafts(attempt)
	outputs, err := w.site.transfer.FetchOutputs(ctx, attempt)
	if err != nil {
		return err
	}
	if err := w.link.awaitTurn(ctx, e); err != nil {
		return err
	}
	published := *ended
	home := max(ended.End, model.Time(time.Now().UnixMilli()))
	published.End, published.Copied, published.OutputBytes = home, home.Sub(ended.End), outputs.Size()
	if err := w.link.publish(e, &published, outputs); err != nil {
		return err
	}
	*ended = published
	return nil
}

func (w *worker) removeDrafts(attempt *files.AttemptFiles) {
	if err := attempt.RemoveDrafts(); err != nil {
		w.log.Warn("cannot remove unfinished outputs", "error", err)
	}
}

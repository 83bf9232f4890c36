package link

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// keepAliveEvery is how often a runner hears that inputs are still on their way, so that it stays.
const keepAliveEvery = 10 * time.Second

// goneWithin is how long an engine may take to report the end of a worker whose files are lost.
const goneWithin = 10 * time.Second

// tracked is the files of an attempt, until its end is durable or its worker is gone.
type tracked struct {
	files files.AttemptFiles
	task  task

	// The rest is under Link.mu.
	cancelCopy context.CancelFunc // ends the copy that is under way, or the last one
	sending    bool
	fetching   bool          // its end has been seen, and waits for its outputs or has been delivered
	stopping   bool          // it was told to stop
	untracked  chan struct{} // closed when the errand is over
	published  *core.Ended   // its end, if an earlier daemon brought its outputs home
	saves      saveCopies

	badInput bool     // it cannot start for a cause at home
	setAside []string // the files of its checkpoint that gave way to newer ones at home
}

type task struct {
	job    model.JobID
	number model.TaskNumber
}

// TrackFiles names an attempt's files. It comes before the attempt's Start, and
// after a restart before GetWorker, for each attempt that has not ended. Inputs
// and outputs are copied only if the order is held.
func (l *Link) TrackFiles(a *model.Attempt, plan files.Plan) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tracked[a.ID] == nil {
		l.tracked[a.ID] = &tracked{
			files: files.AttemptFiles{Plan: plan, Worker: a.Worker.ID, Attempt: a.ID}, task: task{a.Job.ID, a.Task.Number},
			cancelCopy: func() {}, stopping: a.Intent == model.ToStop, untracked: make(chan struct{}),
		}
		l.resumePublish(l.tracked[a.ID])
	}
}

// filesOf returns an errand's trip, on a line that insists.
func (w *worker) filesOf(e *tracked) *files.AttemptFiles {
	trip := e.files
	trip.Call = w.callSite
	return &trip
}

func (w *worker) callSite(ctx context.Context, r files.Request) (answer files.Answer, _ error) {
	if w.retry(ctx, "copy files", func() (err error) {
		answer, err = w.site.driver.Files(ctx, r)
		return err
	}) {
		return answer, nil
	}
	return files.Answer{}, ctx.Err()
}

// beginSend brings an order's checkpoint to the site, and its inputs if it is held,
// and then lets it start. The caller holds Link.mu.
func (w *worker) beginSend(id model.AttemptID, held bool) {
	l, e := w.link, w.link.tracked[id]
	if e == nil || e.sending || e.fetching || e.published != nil || w.alive.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(w.alive)
	e.sending, e.cancelCopy, w.site.holdsNoFiles = true, cancel, false
	tell := func(news spool.Stocking) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if ctx.Err() == nil {
			w.outbox.Stocking = append(w.outbox.Stocking, news)
			w.posted.raise()
		}
	}
	w.copies.Go(func() {
		for driver.Pause(ctx, keepAliveEvery) {
			tell(spool.Stocking{Attempt: id})
		}
	})
	w.copies.Go(func() {
		defer cancel()
		tell(w.prepareFiles(ctx, e, held))
	})
}

// prepareFiles copies what an attempt needs before it starts, and returns what to tell its runner.
func (w *worker) prepareFiles(ctx context.Context, e *tracked, held bool) spool.Stocking {
	trip := w.filesOf(e)
	trip.Copied = held
	news := spool.Stocking{Attempt: trip.Attempt}
	setAside, err := trip.SetAsideOutdated()
	if err == nil && !held {
		err = trip.Restore(ctx)
	}
	atHome := err != nil
	if atHome {
		err = fmt.Errorf("the files of its last save did not reach %s: %w", trip.Dir, err)
	} else {
		err = w.sendFiles(ctx, trip, &news)
		_, atHome = errors.AsType[files.InputError](err)
	}
	if err != nil {
		news.Trouble = err.Error()
	}
	w.link.mu.Lock()
	defer w.link.mu.Unlock()
	e.badInput, e.setAside = atHome, setAside
	return news
}

func (w *worker) sendFiles(ctx context.Context, trip *files.AttemptFiles, news *spool.Stocking) (err error) {
	if trip.Checkpoints != "" {
		shelf, err := w.site.transfer.SendCheckpoint(ctx, trip)
		if err != nil {
			return fmt.Errorf("its checkpoint did not reach site %s: %w", w.site.name, err)
		}
		news.Shelf = string(shelf)
	}
	if trip.Copied {
		news.Dir, err = w.site.transfer.SendInputs(ctx, trip)
		if err != nil {
			return fmt.Errorf("its inputs did not reach site %s: %w", w.site.name, err)
		}
	}
	return nil
}

// cancelCopies is for an attempt that is told to stop. The caller holds Link.mu.
func (l *Link) cancelCopies(id model.AttemptID) {
	if e := l.tracked[id]; e != nil {
		e.stopping = true
		e.saves.abandon()
		e.cancelCopy()
	}
}

// handleEnd delivers the end of an attempt, once its saves and outputs are home. The caller holds Link.mu.
func (w *worker) handleEnd(ended core.Ended) {
	l, e := w.link, w.link.tracked[ended.Attempt]
	if code := ended.Exit.Code; ended.Outcome == model.Failed && code != nil && *code == 0 {
		ended.Final = true // it may have finished, and is under --once
	}
	if e != nil {
		ended.Final = ended.Final || e.badInput && ended.Start == model.Never
		remarkOnSetAside(&ended, e.setAside)
		e.setAside = nil // an end that waits for a save comes here again
	}
	switch {
	case e != nil && e.published != nil:
		ended = *e.published // once more, so that the site gets to forget it
	case e != nil && e.waitsForSave(&ended):
		return
	case !ended.Stocked:
		// It wrote in place, and no twin's outputs are to land on that.
		if e != nil && ended.Outcome == model.Done && l.publishing[e.task] == nil {
			l.publishing[e.task] = e
		}
	case e == nil:
		ended.Outcome = model.Lost // it was collected or written off, so this is stale
	case e.fetching:
		return
	case ended.Outcome != model.Done:
	case e.stopping:
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	default:
		e.cancelCopy()
		ctx, cancel := context.WithCancel(w.held)
		e.fetching, e.cancelCopy = true, cancel
		w.copies.Go(func() {
			defer cancel()
			w.fetchOutputs(ctx, e, ended)
		})
		return
	}
	if e != nil && ended.Stocked {
		w.noteLeftover(e, e.published != nil)
	}
	l.deliver(ended)
}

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
	driver.Pause(w.alive, goneWithin)
	w.link.mu.Lock()
	defer w.link.mu.Unlock()
	return w.end.Crash
}

// fetchAndPublish tries once to copy a success's outputs and put them in their places. If it can, it completes the attempt's end.
func (w *worker) fetchAndPublish(ctx context.Context, e *tracked, ended *core.Ended) error {
	trip := w.filesOf(e)
	defer w.removeDrafts(trip)
	outputs, err := w.site.transfer.FetchOutputs(ctx, trip)
	if err != nil {
		return err
	}
	if err := w.link.awaitTurn(ctx, e); err != nil {
		return err
	}
	landed := *ended
	home := max(ended.End, model.Time(time.Now().UnixMilli()))
	landed.End, landed.Copied, landed.Brought = home, home.Sub(ended.End), outputs.Size()
	if err := w.link.publish(e, &landed, outputs); err != nil {
		return err
	}
	*ended = landed
	return nil
}

func (w *worker) removeDrafts(trip *files.AttemptFiles) {
	if err := trip.RemoveDrafts(); err != nil {
		w.log.Warn("cannot remove unfinished outputs", "error", err)
	}
}

// untrack ends an attempt's errand, if it has one. The caller holds Link.mu.
func (l *Link) untrack(id model.AttemptID) *tracked {
	e := l.tracked[id]
	if e != nil {
		e.cancelCopy()
		e.saves.abandon()
		close(e.untracked)
		delete(l.tracked, id)
		if l.publishing[e.task] == e {
			delete(l.publishing, e.task)
		}
	}
	return e
}

// cleanUpAttempt keeps or removes the folder of an attempt whose end is durable.
// Once the worker is released, its last steps do that. The caller holds Link.mu.
func (w *worker) cleanUpAttempt(id model.AttemptID) {
	e, left := w.link.untrack(id), w.leftovers[id]
	if e == nil || w.held.Err() != nil {
		return
	}
	if left != nil || e.sending || w.inherited {
		w.copies.Go(func() {
			w.removeDrafts(&e.files)
			if left != nil {
				w.keep(left, w.callSiteBriefly)
			} else {
				w.removeFolder(w.held, id)
			}
		})
	}
}

// removeFolder reports whether the site answered before ctx ended.
func (w *worker) removeFolder(ctx context.Context, id model.AttemptID) bool {
	answer, err := w.callSite(ctx, files.Request{Op: files.Remove, Worker: w.id, Attempt: id})
	if answer.Error != "" {
		w.log.Warn("cannot remove a task's folder", "error", answer.Error)
	}
	return err == nil
}

// stopCopies ends the copies of a worker that is done with, and removes what an earlier daemon left of them.
func (w *worker) stopCopies() {
	l := w.link
	l.mu.Lock()
	w.release() // under the lock, so that no copy begins after it
	l.mu.Unlock()
	w.copies.Wait()
	l.mu.Lock()
	open := w.untrackAll()
	l.mu.Unlock()
	for _, e := range open {
		w.removeDrafts(&e.files)
	}
}

// untrackAll ends the worker's errands, and returns them. The caller holds Link.mu.
func (w *worker) untrackAll() (open []*tracked) {
	for id, e := range w.link.tracked {
		if e.files.Worker == w.id {
			open = append(open, w.link.untrack(id))
		}
	}
	return open
}

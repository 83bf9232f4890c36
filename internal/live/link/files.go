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

// reassureEvery is how often a runner hears that inputs are still on their way, so that it stays.
const reassureEvery = 10 * time.Second

// goneWithin is how long an engine may take to report the end of a worker whose files are lost.
const goneWithin = 10 * time.Second

// errand is the files of an attempt, until its end is durable or its worker is gone.
type errand struct {
	trip files.Trip
	task task

	// The rest is under Link.mu.
	copying  context.CancelFunc // ends the copy that is under way, or the last one
	sending  bool
	fetching bool          // its end has been seen, and waits for its outputs or has been delivered
	unwanted bool          // it was told to stop
	settled  chan struct{} // closed when the errand is over
	landed   *core.Ended   // its end, if an earlier daemon brought its outputs home
	homing   homing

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
	if l.errands[a.ID] == nil {
		l.errands[a.ID] = &errand{
			trip: files.Trip{Plan: plan, Worker: a.Worker.ID, Attempt: a.ID}, task: task{a.Job.ID, a.Task.Number},
			copying: func() {}, unwanted: a.Intent == model.ToStop, settled: make(chan struct{}),
		}
		l.finishLanding(l.errands[a.ID])
	}
}

// trip returns an errand's trip, on a line that insists.
func (w *worker) trip(e *errand) *files.Trip {
	trip := e.trip
	trip.Line = w.askDepot
	return &trip
}

func (w *worker) askDepot(ctx context.Context, r files.Request) (answer files.Answer, _ error) {
	if w.persist(ctx, "copy files", func() (err error) {
		answer, err = w.site.driver.Files(ctx, r)
		return err
	}) {
		return answer, nil
	}
	return files.Answer{}, ctx.Err()
}

// send brings an order's checkpoint to the site, and its inputs if it is held,
// and then lets it start. The caller holds Link.mu.
func (w *worker) send(id model.AttemptID, held bool) {
	l, e := w.link, w.link.errands[id]
	if e == nil || e.sending || e.fetching || e.landed != nil || w.alive.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(w.alive)
	e.sending, e.copying, w.site.bare = true, cancel, false
	tell := func(news spool.Stocking) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if ctx.Err() == nil {
			w.outbox.Stocking = append(w.outbox.Stocking, news)
			w.posted.raise()
		}
	}
	w.copies.Go(func() {
		for driver.Pause(ctx, reassureEvery) {
			tell(spool.Stocking{Attempt: id})
		}
	})
	w.copies.Go(func() {
		defer cancel()
		tell(w.stock(ctx, e, held))
	})
}

// stock copies what an attempt needs before it starts, and returns what to tell its runner.
func (w *worker) stock(ctx context.Context, e *errand, held bool) spool.Stocking {
	trip := w.trip(e)
	trip.Held = held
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

func (w *worker) sendFiles(ctx context.Context, trip *files.Trip, news *spool.Stocking) (err error) {
	if trip.Checkpoints != "" {
		shelf, err := w.site.courier.Shelve(ctx, trip)
		if err != nil {
			return fmt.Errorf("its checkpoint did not reach site %s: %w", w.site.name, err)
		}
		news.Shelf = string(shelf)
	}
	if trip.Held {
		news.Dir, err = w.site.courier.Send(ctx, trip)
		if err != nil {
			return fmt.Errorf("its inputs did not reach site %s: %w", w.site.name, err)
		}
	}
	return nil
}

// abandonFiles is for an attempt that is told to stop. The caller holds Link.mu.
func (l *Link) abandonFiles(id model.AttemptID) {
	if e := l.errands[id]; e != nil {
		e.unwanted = true
		e.homing.abandon()
		e.copying()
	}
}

// conclude delivers the end of an attempt, once its saves and outputs are home. The caller holds Link.mu.
func (w *worker) conclude(ended core.Ended) {
	l, e := w.link, w.link.errands[ended.Attempt]
	if code := ended.Exit.Code; ended.Outcome == model.Failed && code != nil && *code == 0 {
		ended.Final = true // it may have finished, and is under --once
	}
	if e != nil {
		ended.Final = ended.Final || e.badInput && ended.Start == model.Never
		tellSetAside(&ended, e.setAside)
		e.setAside = nil // an end that waits for a save comes here again
	}
	switch {
	case e != nil && e.landed != nil:
		ended = *e.landed // once more, so that the site gets to forget it
	case e != nil && e.holdsBack(&ended):
		return
	case !ended.Stocked:
		// It wrote in place, and no twin's outputs are to land on that.
		if e != nil && ended.Outcome == model.Done && l.landing[e.task] == nil {
			l.landing[e.task] = e
		}
	case e == nil:
		ended.Outcome = model.Lost // it was collected or written off, so this is stale
	case e.fetching:
		return
	case ended.Outcome != model.Done:
	case e.unwanted:
		ended.Outcome, ended.Exit = model.Stopped, model.Exit{}
	default:
		e.copying()
		ctx, cancel := context.WithCancel(w.held)
		e.fetching, e.copying = true, cancel
		w.copies.Go(func() {
			defer cancel()
			w.fetch(ctx, e, ended)
		})
		return
	}
	if e != nil && ended.Stocked {
		w.noteRemains(e, e.landed != nil)
	}
	l.deliver(ended)
}

func (w *worker) fetch(ctx context.Context, e *errand, ended core.Ended) {
	l := w.link
	err := w.retryCopy(ctx, e, func() error { return w.bringHome(ctx, e, &ended) })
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
	w.noteRemains(e, err == nil)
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

// bringHome tries once to copy a success's outputs and put them in their places. If it can, it completes the attempt's end.
func (w *worker) bringHome(ctx context.Context, e *errand, ended *core.Ended) error {
	trip := w.trip(e)
	defer w.discard(trip)
	outputs, err := w.site.courier.Fetch(ctx, trip)
	if err != nil {
		return err
	}
	if err := w.link.awaitTurn(ctx, e); err != nil {
		return err
	}
	landed := *ended
	home := max(ended.End, model.Time(time.Now().UnixMilli()))
	landed.End, landed.Copied, landed.Brought = home, home.Sub(ended.End), outputs.Size()
	if err := w.link.land(e, &landed, outputs); err != nil {
		return err
	}
	*ended = landed
	return nil
}

func (w *worker) discard(trip *files.Trip) {
	if err := trip.Discard(); err != nil {
		w.log.Warn("cannot remove unfinished outputs", "error", err)
	}
}

// settle ends an attempt's errand, if it has one. The caller holds Link.mu.
func (l *Link) settle(id model.AttemptID) *errand {
	e := l.errands[id]
	if e != nil {
		e.copying()
		e.homing.abandon()
		close(e.settled)
		delete(l.errands, id)
		if l.landing[e.task] == e {
			delete(l.landing, e.task)
		}
	}
	return e
}

// clear keeps or removes the folder of an attempt whose end is durable.
// Once the worker is released, its last steps do that. The caller holds Link.mu.
func (w *worker) clear(id model.AttemptID) {
	e, left := w.link.settle(id), w.unkept[id]
	if e == nil || w.held.Err() != nil {
		return
	}
	if left != nil || e.sending || w.inherited {
		w.copies.Go(func() {
			w.discard(&e.trip)
			if left != nil {
				w.keep(left, w.askBriefly)
			} else {
				w.drop(w.held, id)
			}
		})
	}
}

// drop reports whether the site answered before ctx ended.
func (w *worker) drop(ctx context.Context, id model.AttemptID) bool {
	answer, err := w.askDepot(ctx, files.Request{Op: files.Drop, Worker: w.id, Attempt: id})
	if answer.Trouble != "" {
		w.log.Warn("cannot remove a task's folder", "error", answer.Trouble)
	}
	return err == nil
}

// endErrands ends the copies of a worker that is done with, and removes what an earlier daemon left of them.
func (w *worker) endErrands() {
	l := w.link
	l.mu.Lock()
	w.release() // under the lock, so that no copy begins after it
	l.mu.Unlock()
	w.copies.Wait()
	l.mu.Lock()
	open := w.settleAll()
	l.mu.Unlock()
	for _, e := range open {
		w.discard(&e.trip)
	}
}

// settleAll ends the worker's errands, and returns them. The caller holds Link.mu.
func (w *worker) settleAll() (open []*errand) {
	for id, e := range w.link.errands {
		if e.trip.Worker == w.id {
			open = append(open, w.link.settle(id))
		}
	}
	return open
}

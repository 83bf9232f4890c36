package runner

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// obey takes in a batch.
func (r *runner) obey(batch spool.Batch) {
	for _, order := range batch.Orders {
		r.accept(order)
	}
	for _, news := range batch.Stocking {
		r.stock(news)
	}
	for _, id := range batch.Withdraw {
		r.withdraw(id)
	}
	for _, id := range batch.Stop {
		r.withdraw(id)
		r.stopPending(id)
		if i := slices.IndexFunc(r.running, func(a *attempt) bool { return a.id == id }); i >= 0 {
			r.interrupt(r.running[i], model.Stopped, "")
		}
	}
	r.askAll(batch.Save, false)
	r.askAll(batch.Suspend, true)
	r.collect(batch.Collect)
	if batch.Heartbeat > 0 {
		r.heart.pace(batch.Heartbeat)
	}
}

func (r *runner) accept(order spool.Order) {
	id := order.Attempt
	_, queued := r.place(id)
	_, held := r.held[id]
	switch {
	case queued || r.journal.Holds(id):
	case held:
		r.enqueue(order)
	case id <= r.last:
		// If this one was collected, the answer is stale and ignored. If it was
		// overtaken by a later order, the answer has its task ordered anew.
		r.refuse(id, model.Withdrawn, "")
	case !r.Size.Covers(order.Needs):
		r.refuse(id, model.Failed, fmt.Sprintf("it needs more than its worker on site %s has", r.Site))
	default:
		r.enqueue(order)
	}
	r.last = max(r.last, id)
}

func (r *runner) place(id model.AttemptID) (index int, queued bool) {
	return slices.BinarySearchFunc(r.queue, id, func(o spool.Order, id model.AttemptID) int { return cmp.Compare(o.Attempt, id) })
}

// withdraw sees to it that an attempt never starts, unless it has. That holds
// for one whose order has not come, or was lost with a daemon.
func (r *runner) withdraw(id model.AttemptID) {
	if r.journal.Holds(id) {
		return
	}
	delete(r.held, id)
	if i, queued := r.place(id); queued {
		r.queue = slices.Delete(r.queue, i, i+1)
	}
	r.refuse(id, model.Withdrawn, "")
}

// refuse ends an attempt that has not started.
func (r *runner) refuse(id model.AttemptID, outcome model.Outcome, why string) {
	r.journal.Add(spool.Report{
		Kind: spool.Ended, Attempt: id, Start: model.Never, End: instant(time.Now()),
		Outcome: outcome, Exit: model.Exit{Message: why},
	})
}

// collect drops attempts. How long the oldest has waited is one round trip.
func (r *runner) collect(ids []model.AttemptID) {
	oldest := model.Never
	for _, id := range ids {
		end, err := r.journal.Collect(id)
		if err != nil {
			slog.Error("cannot remove logs", "attempt", id, "error", err)
		}
		oldest = min(oldest, end)
	}
	if oldest == model.Never {
		return
	}
	if takes, news := r.trips.add(instant(time.Now()).Sub(oldest)); news {
		r.journal.Add(spool.Report{Kind: spool.RoundTrip, Takes: takes})
	}
}

// roundTrips estimates the time from an attempt's end until the daemon answers.
// The median keeps a daemon that was away from counting.
type roundTrips struct {
	recent []model.Duration
	told   model.Duration
}

const (
	fewestTrips = 3
	mostTrips   = 15
)

// add takes in a sample, and returns the estimate if it has changed by more than a third.
func (t *roundTrips) add(sample model.Duration) (takes model.Duration, news bool) {
	t.recent = append(t.recent[max(0, len(t.recent)+1-mostTrips):], max(sample, model.Millisecond))
	takes = slices.Sorted(slices.Values(t.recent))[(len(t.recent)-1)/2]
	if len(t.recent) < fewestTrips || 3*max(takes-t.told, t.told-takes) <= t.told {
		return 0, false
	}
	t.told = takes
	return takes, true
}

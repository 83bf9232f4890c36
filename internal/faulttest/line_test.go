package faulttest

import (
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// line is what a link knows of one worker.
type line struct {
	*contact
	id    model.WorkerID
	size  int // CPUs
	limit model.Duration

	inherited bool // it was up before this daemon began to follow it
	toStart   bool
	met       bool // its site has been asked about it
	wasUp     bool
	gone      bool
	released  bool
	due       bool // an exchange is on the agenda

	outbox  spool.Batch
	read    int                            // the number of the last report read
	running map[model.AttemptID]model.Time // since when
	ended   map[model.AttemptID]bool       // passed on, and not yet durable
}

// nudge has the line do its business soon or, in a storm, late.
func (l *line) nudge() {
	if l.due || l.link.dead {
		return
	}
	delay := 40 * model.Millisecond
	if l.stormy && l.chance(0.05) {
		delay = 20 * model.Second
	}
	l.due = true
	l.after(l.upTo(delay), l.exchange)
}

func (l *line) exchange() {
	l.due = false
	if l.link.dead || l.link.frozen != nil || l.cut > 0 {
		return
	}
	if l.toStart {
		l.start(l.id, l.size, l.limit)
	}
	l.toStart, l.met = false, true
	switch r := l.runner(l.id); {
	case l.released || r == nil:
		l.leave("")
	case r.State == driver.Up:
		l.talk(r)
	case r.State == driver.Gone:
		l.salvage(r)
		if len(l.ended) == 0 {
			l.leave("it died")
		}
	}
}

func (l *line) talk(r *runner) {
	if !l.wasUp {
		l.wasUp = true
		l.link.deliver(core.WorkerUp{Worker: l.id, At: r.Since, Expires: r.Expires, Node: r.node})
		if l.quick {
			l.link.deliver(core.RoundTrip{Worker: l.id, Takes: 40 * model.Millisecond})
			l.ordersAhead[l.name] = true
		}
	}
	if batch := l.outbox; !batch.Empty() {
		l.outbox = spool.Batch{}
		r.obey(batch)
	}
	l.hear(r)
}

func (l *line) hear(r *runner) {
	l.answers()
	for _, report := range r.journal {
		if report.number > l.read {
			l.read = report.number
			l.relay(report.input)
		}
	}
}

func (l *line) relay(input core.Input) {
	switch input := input.(type) {
	case core.Started:
		l.running[input.Attempt] = input.At
		if l.stormy && l.chance(0.1) {
			l.tell("the start of attempt %d goes unheard", input.Attempt)
			return
		}
	case core.Ended:
		delete(l.running, input.Attempt)
		l.ended[input.Attempt] = true
	}
	l.link.deliver(input)
}

// salvage takes the last reports of a runner that is gone, and calls what it still ran lost.
func (l *line) salvage(r *runner) {
	l.gone = true
	l.hear(r)
	for _, id := range slices.Sorted(maps.Keys(l.running)) {
		start := l.running[id]
		l.relay(core.Ended{Attempt: id, Start: start, End: max(start, l.link.clock()), Outcome: model.Lost, Expired: r.Expired, Crash: r.Crash})
	}
}

func (l *line) leave(why string) {
	l.due = true // for good
	if !l.wasUp && !l.inherited && !l.released {
		l.unsteady[l.name] = true // to the daemon, the site could not start a worker
	}
	l.release(l.id)
	l.link.lines = slices.DeleteFunc(l.link.lines, func(other *line) bool { return other == l })
	l.link.deliver(core.WorkerGone{Worker: l.id, Why: why})
	if !slices.ContainsFunc(l.link.lines, func(other *line) bool { return other.contact == l.contact }) {
		l.answers()
	}
}

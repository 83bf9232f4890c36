package calendar

import (
	"cmp"
	"slices"
	"sort"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A Booking sets one task's needs aside for some tasks of a job, one after the
// other. It is never changed, only removed and replaced.
type Booking struct {
	Job        *model.Job
	Site       *model.Site
	Start, End model.Time
	Tasks      int
}

// A ledger keeps bookings on the timelines of the running attempts. Changes to
// it can be tried out and taken back.
type ledger struct {
	predict.Occupancy
	ByStart []*Booking
	byJob   map[*model.Job][]*Booking

	Version int // counts the changes that were kept
	trials  int // how many are under way
	journal []change
}

type change struct {
	*Booking
	added bool
}

func newLedger(env *policy.Env) ledger {
	return ledger{Occupancy: predict.NewOccupancy(env), byJob: map[*model.Job][]*Booking{}}
}

func byStartTime(a, b *Booking) int {
	if a.Start != b.Start {
		return cmp.Compare(a.Start, b.Start)
	}
	return cmp.Or(policy.ByArrival(a.Job, b.Job), cmp.Compare(a.Site.Index, b.Site.Index))
}

func (l *ledger) Add(b *Booking)    { l.record(change{b, true}) }
func (l *ledger) Remove(b *Booking) { l.record(change{b, false}) }

func (l *ledger) record(c change) {
	l.apply(c)
	if l.trials > 0 {
		l.journal = append(l.journal, c)
	} else {
		l.Version++
	}
}

func (l *ledger) apply(c change) {
	b := c.Booking
	i, _ := slices.BinarySearchFunc(l.ByStart, b, byStartTime)
	if c.added {
		l.Timeline(b.Site).Take(b.Start, b.End, b.Job.Needs)
		l.ByStart = slices.Insert(l.ByStart, i, b)
		l.byJob[b.Job] = append(l.byJob[b.Job], b)
		return
	}
	l.Timeline(b.Site).Give(b.Start, b.End, b.Job.Needs)
	i += slices.Index(l.ByStart[i:], b)
	l.ByStart = slices.Delete(l.ByStart, i, i+1)
	l.byJob[b.Job] = slices.DeleteFunc(l.byJob[b.Job], func(other *Booking) bool { return other == b })
	if len(l.byJob[b.Job]) == 0 {
		delete(l.byJob, b.Job)
	}
}

// Try keeps the changes that try makes if it returns true, and else takes them back.
func (l *ledger) Try(try func() bool) bool {
	mark := len(l.journal)
	l.trials++
	kept := try()
	l.trials--
	if !kept {
		for _, c := range slices.Backward(l.journal[mark:]) {
			l.apply(change{c.Booking, !c.added})
		}
	}
	if kept && l.trials == 0 {
		l.Version++
	}
	if !kept || l.trials == 0 {
		l.journal = l.journal[:mark]
	}
	return kept
}

// dryRun takes back the changes that try makes, and returns a way to make them again.
func (l *ledger) dryRun(try func()) (redo func()) {
	var changes []change
	l.Try(func() bool {
		mark := len(l.journal)
		try()
		changes = slices.Clone(l.journal[mark:])
		return false
	})
	return func() {
		for _, c := range changes {
			l.record(c)
		}
	}
}

// StartingBefore returns the bookings that start before a time. It is not a copy.
func (l *ledger) StartingBefore(t model.Time) []*Booking {
	return l.ByStart[:sort.Search(len(l.ByStart), func(i int) bool { return l.ByStart[i].Start >= t })]
}

// booked returns how many of a job's tasks have a booking.
func (l *ledger) booked(job *model.Job) (tasks int) {
	for _, b := range l.byJob[job] {
		tasks += b.Tasks
	}
	return tasks
}

func (l *ledger) Bookings() []model.Booking {
	bookings := make([]model.Booking, len(l.ByStart))
	for i, b := range l.ByStart {
		bookings[i] = model.Booking{Job: b.Job, Site: b.Site, Start: b.Start, End: b.End, Width: 1, Tasks: b.Tasks}
	}
	return bookings
}

// Put adds the booking that a placement chose, and reports whether there was one.
func (l *ledger) Put(b Booking) bool {
	if b.Site != nil {
		l.Add(&b)
	}
	return b.Site != nil
}

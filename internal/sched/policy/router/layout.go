package router

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// A layout is a site's queue, booked in order behind its running attempts. It
// is kept until something happens at that site, since making it anew for each
// FinishTime would cost as much as the queue is long. Run times that are learned
// at other sites meanwhile count only once it is made anew.
type layout struct {
	line        timeline.Timeline
	first, last model.Time // the earliest and latest start among its bookings
	load        float64    // the site's free CPU when it was made
	current     bool

	// The last answer of earliestStart, since the next job tends to ask the same.
	needs model.Resources
	start model.Time
}

func (r *Router) invalidateLayout(site *model.Site) { r.layouts[site.Index].current = false }

// earliestStart returns when needs are free behind the queue. Nothing starts later
// than its last booking, so they then stay free.
func (l *layout) earliestStart(needs model.Resources) model.Time {
	if l.needs != needs {
		l.needs = needs
		l.start = l.line.Fit(l.last, model.Never, 1, needs)
	}
	return l.start
}

// appendToLayout books a batch at the end of the queue.
func (r *Router) appendToLayout(p Batch, site *model.Site) model.Booking {
	l := &r.layouts[site.Index]
	width, length := r.shape(p.Job, p.Tasks, site)
	b := model.Booking{Job: p.Job, Site: site, Width: width, Tasks: p.Tasks}
	b.Start = max(r.Now, l.earliestStart(b.Needs()))
	b.End = b.Start.Add(length)
	l.line.Take(b.Start, b.End, b.Needs())
	l.first, l.last = min(l.first, b.Start), b.Start
	l.needs = model.Resources{} // forgets the last answer
	return b
}

// shape returns how many of some tasks run side by side at a site, which is as
// many as it has room for, and how long they take in all.
func (r *Router) shape(job *model.Job, tasks int, site *model.Site) (width int, length model.Duration) {
	if tasks == 1 {
		return 1, predict.WorkerWait(job, site) + r.runTime(job, site)
	}
	width = min(tasks, site.Capacity.Holds(job.Needs))
	return width, predict.WorkerWait(job, site) + r.runTime(job, site).Times(float64(predict.CeilDiv(tasks, width)))
}

// FinishTime returns when so many of a job's tasks would end if they were sent to a site now.
func (r *Router) FinishTime(job *model.Job, tasks int, site *model.Site) model.Time {
	width, length := r.shape(job, tasks, site)
	needs := job.Needs.Times(width)
	if len(r.queues[site.Index]) == 0 && site.Free.Covers(needs) {
		return r.Now.Add(length)
	}
	// A start that has passed shows that an attempt overran, and has been extended since.
	l := &r.layouts[site.Index]
	if !l.current || l.load != site.Record.FreeCPU.Value || min(l.first, l.earliestStart(needs)) <= r.Now {
		r.layOut(site, func(model.Booking) {})
	}
	return l.earliestStart(needs).Add(length)
}

// layOut makes a site's layout afresh, and yields the bookings.
func (r *Router) layOut(site *model.Site, yield func(model.Booking)) {
	l := &r.layouts[site.Index]
	l.line.CopyFrom(r.Timeline(site))
	*l = layout{line: l.line, first: model.Never, last: r.Now, load: site.Record.FreeCPU.Value, current: true}
	for _, p := range r.queues[site.Index] {
		yield(r.appendToLayout(p, site))
	}
}

// Bookings returns each site's queue, laid out in order.
func (r *Router) Bookings() (bookings []model.Booking) {
	for _, site := range r.Sites {
		r.layOut(site, func(b model.Booking) { bookings = append(bookings, b) })
	}
	return bookings
}

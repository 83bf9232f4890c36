package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// A layout is a site's queue, booked in order behind its running attempts. It
// is kept until something happens at that site, or a bid would cost as much as
// the queue is long. What is learned elsewhere meanwhile counts from then on.
type layout struct {
	line        timeline.Timeline
	first, last model.Time // the starts of its bookings
	load        float64    // the site's free CPU when it was made
	current     bool

	// The last answer of opening, since the next job tends to ask the same.
	needs model.Resources
	opens model.Time
}

func (r *router) outdate(site *model.Site) { r.layouts[site.Index].current = false }

// opening returns when needs are free behind the queue. Nothing starts later
// than its last booking, so they then stay free.
func (l *layout) opening(needs model.Resources) model.Time {
	if l.needs != needs {
		l.needs, l.opens = needs, l.line.Fit(l.last, model.Never, 1, needs)
	}
	return l.opens
}

// add books a parcel at the end of the queue.
func (r *router) add(p parcel, site *model.Site) model.Booking {
	l := &r.layouts[site.Index]
	width, length := r.shape(p.job, p.tasks, site)
	b := model.Booking{Job: p.job, Site: site, Width: width, Tasks: p.tasks}
	b.Start = max(r.Now, l.opening(b.Needs()))
	b.End = b.Start.Add(length)
	l.line.Take(b.Start, b.End, b.Needs())
	l.first, l.last, l.needs = min(l.first, b.Start), b.Start, model.Resources{}
	return b
}

// shape returns how many of some tasks run side by side at a site, which is as
// many as it has lanes for, and how long they take in all.
func (r *router) shape(job *model.Job, tasks int, site *model.Site) (width int, length model.Duration) {
	if tasks == 1 {
		return 1, predict.WorkerWait(job, site) + r.predict(job, site)
	}
	width = min(tasks, site.Capacity.Holds(job.Needs))
	return width, predict.WorkerWait(job, site) + r.predict(job, site).Times(float64(predict.CeilDiv(tasks, width)))
}

// finish returns when so many of a job's tasks would end if they were sent to a site now.
func (r *router) finish(job *model.Job, tasks int, site *model.Site) model.Time {
	width, length := r.shape(job, tasks, site)
	needs := job.Needs.Times(width)
	if len(r.queues[site.Index]) == 0 && site.Free.Covers(needs) {
		return r.Now.Add(length)
	}
	// A start that has passed shows that an attempt overran, and has been extended since.
	l := &r.layouts[site.Index]
	if !l.current || l.load != site.Record.FreeCPU.Value || min(l.first, l.opening(needs)) <= r.Now {
		r.layOut(site, func(model.Booking) {})
	}
	return l.opening(needs).Add(length)
}

// layOut makes a site's layout afresh, and yields the bookings.
func (r *router) layOut(site *model.Site, yield func(model.Booking)) {
	l := &r.layouts[site.Index]
	l.line.CopyFrom(r.line(site))
	*l = layout{line: l.line, first: model.Never, last: r.Now, load: site.Record.FreeCPU.Value, current: true}
	for _, p := range r.queues[site.Index] {
		yield(r.add(p, site))
	}
}

func (r *router) Bookings() (bookings []model.Booking) {
	for _, site := range r.Sites {
		r.layOut(site, func(b model.Booking) { bookings = append(bookings, b) })
	}
	return bookings
}

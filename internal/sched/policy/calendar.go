package policy

import (
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// A calendar is the planner that books each job when it is submitted, and
// starts it when its time comes. Bookings move only when something goes wrong,
// or when one of its parts moves them.
type calendar struct {
	ledger
	predict predict.Predictor
	place   placement
	grain   model.Duration // windows and lengths are whole multiples of it

	// admit books a new job's tasks, and gives the verdict. The calendar takes
	// the bookings back until the job is accepted.
	admit func(*calendar, *model.Job) model.Verdict

	// repair improves the bookings before each pass. It returns when it wants
	// to run again if nothing happens, or model.Never.
	repair func(*calendar) model.Time

	unbooked map[*model.Job]bool // jobs whose bookings may not match their waiting tasks
	freed    bool                // an attempt ended or a site changed since the last pass
	awaited  map[*model.Job]bool // jobs that others are booked to follow, so that they may not be put off
	spare    []*model.Site       // where an attempt ended well before its time, since the last pass
}

// A placement chooses a booking for so many of a job's tasks, one after the
// other, that ends by a time. Its site is nil if there is none.
type placement func(c *calendar, job *model.Job, tasks int, by model.Time) booking

func newCalendar(env *Env, predict predict.Predictor, place placement) *calendar {
	return &calendar{
		ledger: newLedger(env), predict: predict, place: place, grain: model.Millisecond,
		unbooked: map[*model.Job]bool{}, awaited: map[*model.Job]bool{},
	}
}

func (c *calendar) Observe(e model.Event) {
	if a := e.Attempt; e.Kind == model.AttemptEnded && c.until[a].Sub(c.Now) >= min(predict.TimeSlot, a.Length/2) {
		c.spare = append(c.spare, a.Site())
	}
	c.occupancy.Observe(e)
	switch e.Kind {
	case model.JobAccepted, model.JobRestored, model.JobReady:
		c.unbooked[e.Job] = true
		for _, parent := range e.Job.Parents {
			c.awaited[parent] = true
		}
	case model.JobChanged:
		c.liftIf(c.byJob[e.Job], func(*booking) bool { return true })
		c.unbooked[e.Job] = true
	case model.JobEnded:
		delete(c.unbooked, e.Job)
		delete(c.awaited, e.Job)
	case model.AttemptEnded:
		c.freed = true
	case model.SiteChanged:
		c.freed = true
		c.liftIf(c.byStart, func(b *booking) bool { return b.site == e.Site && !predict.Usable(b.site, b.job) })
	default:
	}
}

// liftIf takes out those of the bookings that match, to be placed again.
func (c *calendar) liftIf(bookings []*booking, match func(*booking) bool) {
	for _, b := range slices.Backward(slices.Clone(bookings)) {
		if match(b) {
			c.lift(b)
			c.unbooked[b.job] = true
		}
	}
}

func (c *calendar) Quote(job *model.Job) (model.Verdict, func()) {
	c.extendOverruns()
	var verdict model.Verdict
	redo := c.rehearse(func() { verdict = c.admit(c, job) })
	return verdict, func() {
		redo()
		if job.Standing = model.Booked; verdict.Promised {
			job.Standing = model.Promised
		}
	}
}

// mostBookings bounds the bookings of one job. Beyond it, each holds several tasks.
const mostBookings = 512

// book places those of a job's waiting tasks that have no booking, and reports
// whether all of them found one that ends by a time.
func (c *calendar) book(job *model.Job, place placement, by model.Time) bool {
	left := job.Waiting() - c.booked(job)
	for batch := predict.CeilDiv(left, mostBookings); left > 0; left -= batch {
		if !c.put(place(c, job, min(batch, left), by)) {
			return false
		}
	}
	return true
}

// release returns when a job can first start, as far as its window and its parents go.
func (c *calendar) release(job *model.Job) model.Time {
	at := c.Now
	if job.NotBefore > at {
		at = model.Time(c.roundUp(model.Duration(job.NotBefore)))
	}
	for _, parent := range job.Parents {
		if end := c.end(parent); end != model.Never {
			at = max(at, end)
		}
	}
	return at
}

// due returns when a job's bookings must end.
func (c *calendar) due(job *model.Job) model.Time {
	if job.Deadline == model.Never {
		return model.Never
	}
	return job.Deadline - job.Deadline%model.Time(c.grain)
}

func (c *calendar) roundUp(d model.Duration) model.Duration {
	return (d + c.grain - 1) / c.grain * c.grain
}

// length returns how long to book for so many of a job's tasks in a row.
func (c *calendar) length(job *model.Job, site *model.Site, tasks int) model.Duration {
	return c.roundUp(predict.WorkerWait(job, site) + c.predict(job, site).Times(float64(tasks)))
}

// earliestFinish is the placement that ends soonest.
func earliestFinish(c *calendar, job *model.Job, tasks int, by model.Time) (best booking) {
	release := c.release(job)
	for _, site := range c.Sites {
		if b := c.firstFit(job, tasks, site, timeline.Span{Start: release, End: by}); b.site != nil {
			best, by = b, b.end-1
		}
	}
	return best
}

// firstFit returns the earliest booking at a site that lies within a window.
func (c *calendar) firstFit(job *model.Job, tasks int, site *model.Site, window timeline.Span) booking {
	return c.fitOn(c.line(site), job, tasks, site, window)
}

// fitOn is firstFit on any timeline of the site.
func (c *calendar) fitOn(line *timeline.Timeline, job *model.Job, tasks int, site *model.Site, window timeline.Span) booking {
	if !predict.Usable(site, job) {
		return booking{}
	}
	length := c.length(job, site, tasks)
	start := line.Fit(window.Start, window.End.Add(-length), length, job.Needs)
	if start == model.Never {
		return booking{}
	}
	return booking{job, site, start, start.Add(length), tasks}
}

func (c *calendar) Plan(d Dispatcher) model.Time {
	c.extendOverruns()
	c.liftIf(c.before(c.overrun), func(b *booking) bool { return !c.line(b.site).Least(b.start, b.end).Covers(model.Resources{}) })
	c.liftIf(c.before(c.Now.Add(-predict.TimeSlot)), func(*booking) bool { return true }) // it could not start in its time
	c.rebook()
	wake := c.repair(c)
	c.freed, c.spare = false, c.spare[:0]

	for _, b := range slices.Clone(c.before(c.Now + 1)) {
		c.start(d, b)
	}
	if due := len(c.before(c.Now + 1)); due > 0 {
		return min(wake, c.Now.Add(predict.TimeSlot+1), c.nextStart(due))
	}
	return min(wake, c.nextStart(0))
}

func (c *calendar) nextStart(i int) model.Time {
	if i == len(c.byStart) {
		return model.Never
	}
	return c.byStart[i].start
}

// rebook places displaced tasks again, in order of deadline. An accepted job is
// never turned out: one that no longer fits by its deadline ends as soon as it can.
func (c *calendar) rebook() {
	if len(c.unbooked) == 0 {
		return
	}
	for _, job := range slices.SortedFunc(maps.Keys(c.unbooked), ByDeadline) {
		if len(job.Parents) > 0 && c.release(job) <= c.Now {
			delete(c.unbooked, job) // its parents are overdue, so it waits to be offered
		} else if c.book(job, c.place, c.due(job)) || c.book(job, earliestFinish, model.Never) {
			delete(c.unbooked, job)
		}
	}
}

// start starts the first task of a booking that is due. If there is no room yet, the booking stays.
func (c *calendar) start(d Dispatcher, b *booking) {
	each := max(1, (b.end.Sub(b.start)-predict.WorkerWait(b.job, b.site))/model.Duration(b.tasks))
	a := d.Start(b.job, b.site, each)
	if a == nil {
		return
	}
	c.lift(b)
	if b.tasks > 1 {
		c.add(&booking{b.job, b.site, a.Due(), a.Due().Add(each * model.Duration(b.tasks-1)), b.tasks - 1})
	}
}

// end returns when a job's last booking or attempt ends, or Never if some task has neither.
func (c *calendar) end(job *model.Job) model.Time {
	if c.booked(job) < job.Waiting() {
		return model.Never
	}
	end := c.Now
	for _, a := range job.Attempts {
		end = max(end, c.until[a])
	}
	for _, b := range c.byJob[job] {
		end = max(end, b.end)
	}
	return end
}

func (c *calendar) Outlook(job *model.Job) model.Outlook {
	out := model.NoOutlook()
	out.Expect, out.Basis = c.end(job), job.Verdict.Basis
	return out
}

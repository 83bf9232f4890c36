package policy

import (
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A router is the planner that sends each task to one site as soon as it is
// ready. Every site works off its own queue in order. When a site fails, its
// tasks are sent anew, in order of submission.
type router struct {
	unpromising
	occupancy
	predict predict.Predictor
	route   route

	queues   [][]parcel          // by site
	sent     map[*model.Job]int  // tasks in the queues
	unrouted map[*model.Job]bool // jobs that may have more
	atRisk   map[*model.Job]bool // jobs that were sent with a predicted end past their deadline
	layouts  []layout            // by site

	// Kept only for their memory.
	open   []*model.Site
	offers []bid
}

// A route sends so many of a job's tasks to the queues of some of the given
// sites, all of which are up and suit it.
type route func(r *router, job *model.Job, tasks int, sites []*model.Site)

// A parcel is some tasks of a job in a site's queue.
type parcel struct {
	job   *model.Job
	tasks int
	end   model.Time // as predicted when it was sent, if the route predicts
}

func newRouter(env *Env, predict predict.Predictor, route route) *router {
	return &router{
		occupancy: newOccupancy(env), predict: predict, route: route,
		sent: map[*model.Job]int{}, unrouted: map[*model.Job]bool{}, atRisk: map[*model.Job]bool{},
	}
}

func (r *router) Observe(e model.Event) {
	r.occupancy.Observe(e)
	switch e.Kind {
	case model.AttemptGotCapacity, model.AttemptEnded:
		r.outdate(e.Attempt.Site())
	case model.JobReady:
		r.unrouted[e.Job] = true
	case model.JobEnded:
		delete(r.atRisk, e.Job)
	case model.JobChanged:
		delete(r.atRisk, e.Job)
		if r.sent[e.Job] > 0 {
			for _, site := range r.Sites {
				r.recall(site, func(job *model.Job) bool { return job == e.Job })
			}
		}
	case model.SiteChanged:
		r.queues = append(r.queues, make([][]parcel, len(r.Sites)-len(r.queues))...)
		r.layouts = append(r.layouts, make([]layout, len(r.Sites)-len(r.layouts))...)
		r.recall(e.Site, func(job *model.Job) bool { return !predict.Usable(e.Site, job) })
	default:
	}
}

func (r *router) send(p parcel, site *model.Site) {
	if r.sent[p.job] += p.tasks; p.end > p.job.Deadline {
		r.atRisk[p.job] = true
	}
	queue := r.queues[site.Index]
	if last := len(queue) - 1; last >= 0 && queue[last].job == p.job {
		queue, p.tasks = queue[:last], p.tasks+queue[last].tasks
		r.outdate(site)
	} else if r.layouts[site.Index].current {
		r.add(p, site)
	}
	r.queues[site.Index] = append(queue, p)
}

func (r *router) unsend(job *model.Job, tasks int) {
	if r.sent[job] -= tasks; r.sent[job] == 0 {
		delete(r.sent, job)
	}
}

// recall takes the matching jobs out of a site's queue, to be sent anew.
func (r *router) recall(site *model.Site, match func(*model.Job) bool) {
	r.outdate(site)
	r.queues[site.Index] = slices.DeleteFunc(r.queues[site.Index], func(p parcel) bool {
		if !match(p.job) {
			return false
		}
		r.unsend(p.job, p.tasks)
		r.unrouted[p.job] = true
		return true
	})
}

func (r *router) Plan(d Dispatcher) model.Time {
	if r.serveAll(d); len(r.unrouted) == 0 {
		return model.Never
	}
	r.extendOverruns()
	for _, job := range slices.SortedFunc(maps.Keys(r.unrouted), ByArrival) {
		r.routeAll(d, job)
	}
	return model.Never
}

// routeAll sends a job's waiting tasks to the queues. The start of one may leave
// only tasks that avoid the site they were sent to, and those are sent again.
func (r *router) routeAll(d Dispatcher, job *model.Job) {
	for r.unrouted[job] {
		tasks := job.Waiting() - r.sent[job]
		if tasks <= 0 || !job.Ready(r.Now) {
			delete(r.unrouted, job)
			return
		}
		r.open = slices.DeleteFunc(append(r.open[:0], r.Sites...), func(site *model.Site) bool { return !predict.Usable(site, job) })
		if len(r.open) == 0 {
			return
		}
		delete(r.unrouted, job)
		r.route(r, job, tasks, r.open)
		r.serveAll(d)
	}
}

func (r *router) serveAll(d Dispatcher) {
	for i, queue := range r.queues {
		if len(queue) > 0 {
			r.serve(d, r.Sites[i])
		}
	}
}

// serve starts tasks from the head of a site's queue while they fit.
func (r *router) serve(d Dispatcher, site *model.Site) {
	for queue := &r.queues[site.Index]; len(*queue) > 0; {
		head := &(*queue)[0]
		job := head.job
		if !site.Free.Covers(job.Needs) {
			return
		}
		if !job.MayUse(site) {
			r.recall(site, func(other *model.Job) bool { return other == job })
			continue
		}
		a := d.Start(job, site, r.predict(job, site))
		if a == nil {
			return
		}
		a.PlannedEnd = head.end
		r.unsend(job, 1)
		if head.tasks--; head.tasks == 0 {
			*queue = (*queue)[1:]
		}
	}
}

// Outlook states no chance, but says so if the job was expected to be late when it was sent.
func (r *router) Outlook(job *model.Job) model.Outlook {
	out := r.unpromising.Outlook(job)
	if r.atRisk[job] {
		out.Reason.Cause = model.Crowded
	}
	return out
}

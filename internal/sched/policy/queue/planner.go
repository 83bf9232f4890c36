package queue

import (
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A planner works as classic batch systems do. It starts jobs from the head
// of one list while they fit. If it backfills, it then reserves room for
// the blocked head, and starts later jobs that do not delay it.
type planner struct {
	policy.NoPromises
	*policy.Env
	history   *forecast.History
	rank      rank
	backfills bool
	waiting   waitList
	running   []runningByEnd // by site
}

// A rank orders a queue: the lowest first, and ties in order of submission.
// It is given the work that one of the job's tasks is expected to have left.
type rank func(job *model.Job, work model.Duration) float64

func (q *planner) Observe(e model.Event) {
	switch e.Kind {
	case model.SiteChanged:
		q.running = append(q.running, make([]runningByEnd, len(q.Sites)-len(q.running))...)
	case model.AttemptGotCapacity:
		q.running[e.Attempt.Site().Index].add(e.Attempt)
	case model.AttemptEnded:
		if e.Attempt.HoldsCapacity {
			q.running[e.Attempt.Site().Index].remove(e.Attempt)
		}
	case model.JobReady:
		q.waiting.remove(e.Job)
		work := predict.Unsaved(e.Job, q.history.Typical(e.Job))
		q.waiting.add(e.Job, q.rank(e.Job, work), work)
	case model.JobChanged:
		q.waiting.remove(e.Job) // it is offered again if it is still ready
	default:
	}
}

// A reservation is where and when the blocked head is to start, and what it leaves over then.
type reservation struct {
	site   *model.Site
	shadow model.Time // when the head is to start, which backfilling calls the shadow time
	length model.Duration
	extra  model.Resources
}

func (q *planner) Plan(d policy.Dispatcher) model.Time {
	if !q.waiting.anyFits(q.Sites) {
		return model.Never
	}
	scan := q.waiting.scan()
	for head := scan.next(); head != nil; head = scan.next() {
		q.start(d, head, &reservation{})
		if !head.job.Ready(q.Now) {
			q.waiting.drop(head)
		}
		if !q.waiting.anyFits(q.Sites) {
			break
		} else if !head.job.Ready(q.Now) {
			continue
		}
		reserved := q.reserve(head)
		if reserved.site == nil {
			continue // none of its sites is up, so there is nothing to hold for it
		}
		if q.backfills {
			q.backfill(d, &scan, &reserved)
		}
		break
	}
	return model.Never
}

func (q *planner) backfill(d policy.Dispatcher, scan *scan, reserved *reservation) {
	// A split job's pace does not depend on the site's speed.
	beforeShadow := reserved.shadow.Sub(q.Now).Times(max(reserved.site.Pace(), reserved.site.FreeCPU()))
	mostWork := func(needs model.Resources) (most model.Duration) {
		for _, site := range q.Sites {
			switch {
			case !site.Free.Covers(needs) || !site.Up():
			case site != reserved.site || reserved.extra.Covers(needs):
				return model.Forever
			default:
				most = beforeShadow
			}
		}
		return most
	}
	scan.narrow(q.Sites)
	for e := scan.nextWithin(mostWork); e != nil; e = scan.nextWithin(mostWork) {
		q.start(d, e, reserved)
		if !e.job.Ready(q.Now) {
			q.waiting.drop(e)
		}
	}
}

// start starts as many of a job's tasks as fit now without delaying the
// reservation, each at the site where it would end first.
func (q *planner) start(d policy.Dispatcher, e *entry, reserved *reservation) {
	job := e.job
	var full map[*model.Site]bool // where there is room, but not on one worker
	for job.Ready(q.Now) {
		var best *model.Site
		bestEnd := model.Never
		for _, site := range q.Sites {
			if !site.Free.Covers(job.Needs) || !predict.Usable(site, job) || full[site] {
				continue
			}
			end := q.Now.Add(predict.WorkerWait(job, site) + predict.LengthAt(site, job, e.work))
			if end < bestEnd && (site != reserved.site || end <= reserved.shadow || reserved.extra.Covers(job.Needs)) {
				best, bestEnd = site, end
			}
		}
		switch {
		case best == nil:
			return
		case d.Start(job, best, predict.LengthAt(best, job, e.work)) == nil:
			if full == nil {
				full = map[*model.Site]bool{}
			}
			full[best] = true
		case best == reserved.site && bestEnd > reserved.shadow:
			reserved.extra = reserved.extra.Minus(job.Needs)
		}
	}
}

// reserve finds the site where a blocked job would end first. Attempts that
// have outrun their estimate are taken to end at any moment.
func (q *planner) reserve(e *entry) (best reservation) {
	for _, site := range q.Sites {
		if !predict.Usable(site, e.job) {
			continue
		}
		r := reservation{site: site, length: predict.WorkerWait(e.job, site) + predict.LengthAt(site, e.job, e.work)}
		r.shadow, r.extra = q.running[site.Index].firstRoom(q.Now+1, site.Free, e.job.Needs)
		if best.site == nil || r.shadow.Add(r.length) < best.shadow.Add(best.length) {
			best = r
		}
	}
	best.extra = best.extra.Minus(e.job.Needs)
	return best
}

// Bookings returns the head's reservation, the only one that a queue makes.
func (q *planner) Bookings() []model.Booking {
	scan := q.waiting.scan()
	for head := scan.next(); head != nil; head = scan.next() {
		if r := q.reserve(head); r.site != nil {
			return []model.Booking{{Job: head.job, Site: r.site, Start: r.shadow, End: r.shadow.Add(r.length), Width: 1, Tasks: 1}}
		}
	}
	return nil
}

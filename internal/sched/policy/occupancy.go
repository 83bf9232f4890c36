package policy

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// longAgo is when the spans of running attempts begin.
const longAgo = timeline.Always

// occupancy keeps a timeline for each site, on which every seated attempt holds
// its capacity until the end that was predicted for it.
type occupancy struct {
	*Env
	lines []timeline.Timeline
	until map[*model.Attempt]model.Time

	overrun model.Time // how far attempts have been extended
}

func newOccupancy(env *Env) occupancy {
	return occupancy{Env: env, until: map[*model.Attempt]model.Time{}}
}

func (o *occupancy) Observe(e model.Event) {
	switch {
	case e.Kind == model.SiteChanged:
		o.lines = resized(o.lines, o.Sites)
	case e.Kind == model.AttemptGotCapacity:
		o.hold(e.Attempt, e.Attempt.Due())
	case e.Kind == model.AttemptEnded && e.Attempt.HoldsCapacity:
		o.line(e.Attempt.Site()).Give(longAgo, o.until[e.Attempt], e.Job.Needs)
		delete(o.until, e.Attempt)
	}
}

func (o *occupancy) line(site *model.Site) *timeline.Timeline { return &o.lines[site.Index] }

// hold has an attempt hold its capacity up to a later time than before.
func (o *occupancy) hold(a *model.Attempt, until model.Time) {
	from, held := o.until[a]
	if !held {
		from = longAgo
	}
	o.line(a.Site()).Take(from, until, a.Job.Needs)
	o.until[a] = until
}

// extendOverruns gives another slot to each attempt that has outrun its time.
// A long overrun gets a quarter more, so that it does not displace the next
// booking thousands of times.
func (o *occupancy) extendOverruns() {
	for _, site := range o.Sites {
		for _, a := range site.Holders {
			if late := o.Now.Sub(a.Placed.Add(a.Length)); late >= 0 && o.until[a] <= o.Now {
				o.hold(a, o.Now.Add(max(predict.TimeSlot, late/4)))
				o.overrun = max(o.overrun, o.until[a])
			}
		}
	}
}

// resized returns a timeline for each site, at its present capacity.
func resized(lines []timeline.Timeline, sites []*model.Site) []timeline.Timeline {
	for i, site := range sites {
		if i == len(lines) {
			lines = append(lines, *timeline.New(site.Capacity))
		}
		lines[i].Resize(site.Capacity)
	}
	return lines
}

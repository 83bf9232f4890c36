package promise

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A job that prefers cost is kept to the sites up to some price: the lowest at
// which its promise is safe. That is chosen again as its window runs out, so it
// takes dearer sites only when, and for as long as, it needs them.

type budget struct {
	cap   float64    // for a unit of work
	until model.Time // when to choose again
	epoch int
}

const repricings = 20 // in what is left of a job's window

// unitPrice returns what a unit of work costs at a site.
func unitPrice(site *model.Site) float64 { return site.Price / site.Pace() }

// open reports whether a job may start at a site, given room.
func (e *entry) open(site *model.Site) bool {
	return predict.Usable(site, e.Job) && (!e.PreferCost || unitPrice(site) <= e.budget.cap)
}

// price chooses a job's price cap.
func (k *keeper) price(e *entry) {
	const tolerance = 1.05 // so that a site is not shut out by a flicker in its load
	var caps []float64
	for _, site := range k.Sites {
		if predict.Usable(site, e.Job) {
			caps = append(caps, unitPrice(site)*tolerance)
		}
	}
	slices.Sort(caps)
	caps = slices.Compact(caps)
	e.budget.epoch, e.budget.until = k.epoch, k.Now.Add(min(max(e.Deadline.Sub(k.Now)/repricings, model.Second), model.Hour))
	for _, e.budget.cap = range caps[:max(0, len(caps)-1)] {
		if e.Deadline == model.Never {
			return
		}
		k.layOutWith(e)
		if o, _ := k.calibrated(e); o.by(e.Deadline) >= comfortable(e.Job) {
			return
		}
	}
	e.budget.cap = math.Inf(1)
}

// comfortable is a chance that leaves a job some way to fall before it is at risk.
func comfortable(job *model.Job) float64 { return (1 + job.Confidence) / 2 }

// reprice renews the caps that are due, and returns when the next one is.
func (k *keeper) reprice() model.Time {
	next := model.Never
	k.thrifty = slices.DeleteFunc(k.thrifty, func(e *entry) bool { return e.State.Over() })
	for _, e := range k.thrifty {
		if e.Waiting() == 0 {
			continue
		}
		if e.budget.until <= k.Now || e.budget.epoch != k.epoch {
			k.price(e)
		}
		if e.Deadline > k.Now && e.Deadline != model.Never {
			next = min(next, e.budget.until)
		}
	}
	return next
}

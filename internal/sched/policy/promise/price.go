package promise

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A pricer keeps each job that prefers cost to the sites up to some price: the lowest at which
// its promise is safe. It chooses again as the job's window runs out, so the job takes dearer
// sites only when, and for as long as, it needs them.
type pricer struct {
	*env
	pool      *pool
	estimator *estimator
	jobs      []*jobState // These prefer cost.
}

// A priceCap is the highest unitPrice that a job may pay.
type priceCap struct {
	most        float64
	expires     model.Time
	poolVersion int // The cap also expires when the sites change.
}

// unitPrice returns what a unit of work costs at a site.
func unitPrice(site *model.Site) float64 { return site.Price / site.Pace() }

// track has a job's cap renewed from now on, if the job prefers cost.
func (p *pricer) track(j *jobState) {
	if j.PreferCost && !slices.Contains(p.jobs, j) {
		p.jobs = append(p.jobs, j)
	}
}

// renewCaps chooses the caps that have expired again, and returns when the next one expires.
func (p *pricer) renewCaps() model.Time {
	next := model.Never
	p.jobs = slices.DeleteFunc(p.jobs, func(j *jobState) bool { return j.State.Over() })
	for _, j := range p.jobs {
		if j.Waiting() == 0 {
			continue
		}
		if j.priceCap.expires <= p.Now || j.priceCap.poolVersion != p.pool.version {
			p.chooseCap(j)
		}
		if j.hasDeadline() && j.Deadline > p.Now {
			next = min(next, j.priceCap.expires)
		}
	}
	return next
}

// chooseCap gives a job the lowest cap that leaves it a comfortable chance.
func (p *pricer) chooseCap(j *jobState) {
	// Choosing more often in what is left of a window follows the job's need more closely, and costs more layouts.
	const choicesPerWindow = 20
	lasts := min(max(j.Deadline.Sub(p.Now)/choicesPerWindow, model.Second), model.Hour)
	j.priceCap.expires = p.Now.Add(lasts)
	j.priceCap.poolVersion = p.pool.version

	for _, most := range p.possibleCaps(j) {
		j.priceCap.most = most
		if !j.hasDeadline() {
			return
		}
		o, _ := p.estimator.estimate(j)
		if o.chanceBy(j.Deadline) >= comfortableChance(j.Job) {
			return
		}
	}
	j.priceCap.most = math.Inf(1)
}

// possibleCaps returns the caps that would keep a job from some of its sites, lowest first.
func (p *pricer) possibleCaps(j *jobState) []float64 {
	// A job may pay this much more, so that a flicker in a site's load does not shut the site out.
	const tolerance = 1.05
	var caps []float64
	for _, site := range p.Sites {
		if predict.Usable(site, j.Job) {
			caps = append(caps, unitPrice(site)*tolerance)
		}
	}
	slices.Sort(caps)
	caps = slices.Compact(caps)
	return caps[:max(0, len(caps)-1)]
}

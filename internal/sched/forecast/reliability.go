package forecast

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Reliability learns how often each site fails, from the core's events.
type Reliability struct {
	sites   *model.Table[model.SiteName, faultRecord]
	failed  map[model.SiteName]bool // This says of each site whether it has ever failed.
	failing int                     // So many sites have.
}

// A faultRecord weighs each fault, and the time up before it, a little less than the next.
type faultRecord struct {
	Faults float64    `json:"faults"`
	Uptime float64    `json:"uptime"` // This is in milliseconds, and ends at Since.
	Since  model.Time `json:"since"`  // The site last came up or failed then.
	Up     bool       `json:"up"`
}

const (
	// This is the weight of a fault against the next. A lower one forgives a mended site sooner, and is noisier.
	faultFade = 0.95
	// No site's mean uptime is taken to be longer. A higher limit spends less on guarding sites that seldom fail.
	longestUptime = float64(60 * model.Day)
	// Each site starts with this uptime. More keeps an early fault from counting for too much, and hides a bad site for longer.
	priorUptime = float64(model.Minute)
	// A site is charged with this many faults if all others have failed. More trusts a new site's clean record less.
	sharedFaults = 0.3
)

// NewReliability opens the sites' fault records in memory.
func NewReliability(memory *model.Memory) *Reliability {
	return &Reliability{sites: model.OpenTable[model.SiteName, faultRecord](memory, "faults/1"), failed: map[model.SiteName]bool{}}
}

// Observe counts a fault whenever a site goes down, or loses attempts while it is up.
func (r *Reliability) Observe(e model.Event) {
	switch {
	case e.Kind == model.SiteChanged:
		record := r.sites.Edit(e.Site.Name)
		if e.Site.State == model.SiteDown && record.Up {
			record.fail(e.Site.Since)
			record.Up = false
		} else if e.Site.State == model.SiteUp && !record.Up {
			record.Up = true
			record.Since = e.Site.Since
		}
		r.failed[e.Site.Name] = record.Faults > 0
	case e.Kind == model.AttemptEnded && e.Attempt.Blamed:
		name := e.Attempt.Site().Name
		if record := r.sites.Edit(name); record.Up && e.Attempt.End > record.Since {
			record.fail(e.Attempt.End)
		}
		r.failed[name] = true
	default:
		return
	}
	r.failing = 0
	for _, failed := range r.failed {
		if failed {
			r.failing++
		}
	}
}

func (f *faultRecord) fail(at model.Time) {
	f.Faults = faultFade*f.Faults + 1
	f.Uptime = faultFade*f.Uptime + float64(max(0, at.Sub(f.Since)))
	f.Since = at
}

// Hazard returns how a site is expected to fail from now on. Where other sites
// fail, a short clean record is not taken at face value.
func (r *Reliability) Hazard(site *model.Site, now model.Time) Hazard {
	record := r.sites.Get(site.Name)
	if record == nil {
		return Hazard{}
	}
	var age float64
	if record.Up {
		age = float64(max(0, now.Sub(record.Since)))
	}
	faults := record.Faults + sharedFaults*float64(r.failing)/float64(len(r.failed)+1)
	return Hazard{1 / (min((priorUptime+record.Uptime+age)/faults, longestUptime) + age)}
}

// Hazard is the distribution of the time to a site's next fault. Faults come in
// clusters, so a site gets safer the longer it stays up: this is a Lomax
// distribution of shape 2. The zero value never fails.
type Hazard struct{ inverseScale float64 }

// HazardOf returns the hazard that is survived for so long with that chance.
func HazardOf(chance float64, d model.Duration) Hazard {
	return Hazard{max(0, 1/math.Sqrt(chance)-1) / float64(d)}
}

// Survives returns the chance of no fault for so long.
func (h Hazard) Survives(d model.Duration) float64 {
	s := 1 + h.inverseScale*float64(max(d, 0))
	return 1 / (s * s)
}

// Rate returns the faults in a millisecond, at present.
func (h Hazard) Rate() float64 { return 2 * h.inverseScale }

// Interval returns the work between checkpoints that wastes least, after Young and Daly.
func (h Hazard) Interval(cost model.Duration) model.Duration {
	cost = max(cost, model.Millisecond)
	return max(cost, model.Millis(math.Sqrt(2*float64(cost)/h.Rate()))-cost)
}

// Overhead returns the time that goes into saving, resuming and working again,
// for each unit of work that a task keeps, if it saves at that interval.
func (h Hazard) Overhead(cost model.Duration) float64 {
	pauses := float64(cost) * h.Rate()
	return math.Sqrt(2*pauses) + pauses
}

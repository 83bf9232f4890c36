// Package sim replays workloads through the scheduling core in a simulated world.
//
// The world holds the truth that the core must not see: how long each task
// really takes, and when sites will fail. It has no life cycle of its own. It
// carries out the core's effects and reports what comes of them, as the
// daemon's runners do.
package sim

import (
	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// DefaultDetect is how long an outage goes unnoticed unless a scenario says otherwise.
const DefaultDetect = 30 * model.Second

// Scenario is everything that happens to a policy. Runs only read it, so
// several may share one.
type Scenario struct {
	Workload    *workload.Workload
	Sites       []model.SiteSpec
	Outages     []workload.Outage // in any order, and may overlap; only of Sites
	Loads       []workload.Load   // likewise; the shares of overlapping ones add up
	LossChances []float64         // by site, or nil: the chance that it loses an attempt, at a random point of its work
	Detect      model.Duration    // how long the core takes to hear of an outage or a silence
	Late        model.LateRule
	Confidence  float64
	PreferCost  bool   // for every job
	Seed        uint64 // of all that is drawn by lot, by the world or a policy

	// Each of the rest is off if it is zero.
	Silences      []workload.Outage // like Outages, but the site works on, out of the core's reach
	FailChance    float64           // that an attempt fails, at a random point of its work
	Retries       int               // for every job
	ProgressEvery model.Duration    // how often running tasks report their progress
	QueueSpread   int               // two in three waits in a batch queue lie within this factor of the usual one
}

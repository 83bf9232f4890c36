package study

import (
	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
)

// A burst is the scenario of the AHSWDG study: all jobs come at once, and each
// is spread over a whole resource. The paper gives the number of resources and
// of jobs; all else is our choice.
type burst struct {
	resources, jobs int
	failures        bool
}

const (
	burstCPUs     = 4 + 4 + 2    // a resource's three machines
	burstMIPS     = 100          // speed 1
	burstSaveCost = model.Second // a move takes one save and one resumption

	// The chance that an attempt fails.
	flakyLossChance  = 0.3
	steadyLossChance = 0.02
)

func (b burst) draw(seed uint64) *sim.Scenario {
	s := newScenario(seed, model.LateRun)
	sites := siteStream.generator(seed)
	for i, isFlaky := range flaky(seed, b.resources) {
		s.Sites = append(s.Sites, newSite(i, burstCPUs, sites.uniform(100, 600)/burstMIPS))
		switch {
		case b.failures && isFlaky:
			s.LossChances = append(s.LossChances, flakyLossChance)
		case b.failures:
			s.LossChances = append(s.LossChances, steadyLossChance)
		}
	}
	jobs := jobStream.generator(seed)
	for i := range b.jobs {
		job := newRow(i, 0, jobs.uniform(50_000, 250_000)/(burstCPUs*burstMIPS))
		job.CPUs, job.More = burstCPUs, &workload.More{Checkpoints: true, CheckpointCost: burstSaveCost}
		s.Workload.Rows = append(s.Workload.Rows, job)
	}
	return s
}

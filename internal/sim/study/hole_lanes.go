package study

import (
	"math"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
)

// lanes is the scenario of the Biggest Hole study. The paper gives 500 jobs at
// four a minute; all else is our choice. Fifteen lanes are about fully loaded.
type lanes struct {
	count int
	sigma float64 // of the lognormal error in each job's estimate
}

const (
	laneJobs  = 500
	laneEvery = 15 // seconds
)

func (l lanes) draw(seed uint64) *sim.Scenario {
	s := newScenario(seed, model.LateStop)
	speeds := [...]float64{1, 1.5, 2}
	for i := range l.count {
		s.Sites = append(s.Sites, newSite(i, 1, speeds[i*len(speeds)/l.count]))
	}
	jobs, errors := jobStream.generator(seed), errorStream.generator(seed)
	for i := range laneJobs {
		submit, seconds := float64(i*laneEvery), jobs.uniform(60, 600)
		opens := submit + jobs.uniform(0, 1800)
		job := newRow(i, submit, seconds)
		job.NotBefore, job.Deadline = at(opens), at(opens+seconds*jobs.uniform(1, 3))
		job.Runtime = job.Estimate.Times(math.Exp(l.sigma * errors.NormFloat64()))
		s.Workload.Rows = append(s.Workload.Rows, job)
	}
	return s
}

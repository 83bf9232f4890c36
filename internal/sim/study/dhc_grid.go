package study

import (
	"strconv"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
)

// A grid is the scenario of the Deadline Hit Count study. The paper gives the
// number of resources and of jobs; all else is our choice.
type grid struct {
	resources int
	tasks     int
	bag       int // tasks in a job, all of one size
}

const (
	gridMIPS       = 1250 // speed 1
	tasksPerSecond = 3.5  // 70% of what 100 resources can do
	gridSaveCost   = 200 * model.Millisecond
	gridInterval   = 10 * model.Second // between checkpoints, where there are no faults
	gridDetect     = 3 * model.Second  // three heartbeats

	// These are means, in seconds.
	steadyUptime = 3600
	flakyUptime  = 120
	repairTime   = 30
)

func (g grid) draw(seed uint64) *sim.Scenario {
	s := newScenario(seed, model.LateRun)
	s.Detect = gridDetect

	var speeds float64
	sites := siteStream.generator(seed)
	for i := range g.resources {
		mips := sites.uniform(500, 2000)
		site := newSite(i, 1, mips/gridMIPS)
		site.Price, site.Group = mips/1000*model.Hour.Seconds(), "cluster"+strconv.Itoa(1+i%2)
		s.Sites = append(s.Sites, site)
		speeds += site.Speed
	}

	var now, work float64
	jobs := jobStream.generator(seed)
	for i := range g.tasks / g.bag {
		now += jobs.exponential(float64(g.bag) / tasksPerSecond)
		seconds := jobs.uniform(5000, 45000) / gridMIPS
		task := newRow(i, now, seconds)
		task.Deadline = at(now + jobs.uniform(2, 6)*seconds)
		task.More = &workload.More{Checkpoints: true, CheckpointCost: gridSaveCost}
		if g.bag > 1 {
			task.More.Job = task.ID
		}
		for range g.bag {
			s.Workload.Rows = append(s.Workload.Rows, task)
			work += seconds
		}
	}

	const toSpare = 3 // outages must go on for as long as the slowest policy takes
	s.Outages = gridOutages(seed, s.Sites, toSpare*(now+work/speeds))
	return s
}

func gridOutages(seed uint64, sites []model.SiteSpec, until float64) (outages []workload.Outage) {
	for i, isFlaky := range flaky(seed, len(sites)) {
		d, uptime := (outageStreams + stream(i)).generator(seed), float64(steadyUptime)
		if isFlaky {
			uptime = flakyUptime
		}
		for now := d.exponential(uptime); now < until; {
			repaired := now + d.exponential(repairTime)
			outages = append(outages, workload.Outage{Site: sites[i].Name, Start: at(now), End: at(repaired)})
			now = repaired + d.exponential(uptime)
		}
	}
	return outages
}

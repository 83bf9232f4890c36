package core

import (
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A site or node that fails tasks which succeed elsewhere is benched: it gets
// only a probe now and then, until one succeeds.
//
// A failure counts against its place only once the same task has succeeded
// elsewhere, so a bad task, which succeeds nowhere, benches nothing. Outages and
// lost attempts are no failures of a task, and play no part here.
//
// A probe is a real task, since a test of duly's own would pass on a host that
// lacks the user's program. Any success at a place clears it.
const (
	// strikesToBench is how many tasks must speak against a place. Fewer would bench sound places for flaky tasks.
	strikesToBench = 3

	// The pause between probes doubles from the shortest to the longest. Short pauses
	// bring a mended place back soon, and waste more tasks on one that is still broken.
	shortestBench = 15 * model.Second
	longestBench  = 30 * model.Minute
)

// updateHealth clears a done attempt's place, and strikes those where its task had
// failed. A site gets one strike for the task, however many of its nodes do.
func (c *Core) updateHealth(a *model.Attempt) {
	here := a.Worker.Place()
	noSiteStrike := []model.SiteName{here.Site}
	for _, failure := range a.Task.Failures {
		there, site := failure.Place, c.sites[failure.Site]
		if site == nil || there == here || a.Job.RecentSuccess[there] > 0 {
			continue
		}
		c.strike(site, there.Node, model.Strike{Job: a.Job.ID, Task: a.Task.Number}, !slices.Contains(noSiteStrike, site.Name))
		noSiteStrike = append(noSiteStrike, site.Name)
	}
	c.clearStrikes(a.Site(), func(node model.NodeName) bool { return node == here.Node })
}

// strike counts against a node, if one is known, and against its site if the
// task had to leave that. One bad node does not bench its site.
func (c *Core) strike(site *model.Site, node model.NodeName, strike model.Strike, left bool) {
	record := c.record(site)
	if node != "" {
		if site.Record.NodeHealth(node) == nil {
			record.Nodes = append(record.Nodes, model.Health{Node: node})
		}
		health := site.Record.NodeHealth(node)
		health.Strikes++
		health.Latest = strike
		c.bench(site, health)
	}
	if health := &record.Health; left {
		health.Strikes++
		health.Latest = strike
		if node == "" || site.Record.NodeHealth(node).Strikes < health.Strikes {
			c.bench(site, health)
		}
	}
}

// bench benches a place, if it has the strikes for that.
func (c *Core) bench(site *model.Site, health *model.Health) {
	if health.Strikes < strikesToBench || health.Benched() {
		return
	}
	health.Bench = model.Bench{Since: c.env.Now, Pause: shortestBench}
	c.scheduleProbe(site, health)
	c.healthChanged(site)
	for _, w := range site.Workers {
		if (health.Node == "" || health.Node == w.Node) && !slices.ContainsFunc(w.Attempts, func(a *model.Attempt) bool { return a.Job.OnlyBenchedSites }) {
			c.takeBackOrders(w)
		}
	}
}

// clearStrikes forgets what was held against a site, and against the chosen ones of its nodes.
func (c *Core) clearStrikes(site *model.Site, chosen func(model.NodeName) bool) {
	if site.Record.Health.Strikes == 0 && len(site.Record.Nodes) == 0 {
		return
	}
	record := c.record(site)
	benched := record.Health.Benched()
	record.Health = model.Health{}
	site.Probing = false
	record.Nodes = slices.DeleteFunc(record.Nodes, func(h model.Health) bool { return chosen(h.Node) })
	if benched {
		c.healthChanged(site)
	}
}

func (c *Core) healthChanged(site *model.Site) {
	c.rerouteAll()
	c.emit(model.Event{Kind: model.SiteChanged, Site: site})
	c.replan()
}

func (c *Core) scheduleProbe(site *model.Site, health *model.Health) {
	c.record(site) // This marks the site's record, of which health is a part, as changed.
	health.Bench.Probe = c.env.Now.Add(health.Bench.Pause)
	if health.Node == "" {
		c.awaitProbe(site)
	}
}

// awaitProbe keeps a benched site closed until its next probe is due.
func (c *Core) awaitProbe(site *model.Site) {
	site.Probing = false
	c.hasBlame = true
	c.setTimer(timer{at: site.Record.Health.Bench.Probe, kind: probeDue, site: site})
}

// failProbe reports whether a failed attempt's place is benched. If it was so
// before the attempt, the next probe comes after twice the pause.
func (c *Core) failProbe(a *model.Attempt) (benched bool) {
	site := a.Site()
	for _, health := range []*model.Health{&site.Record.Health, site.Record.NodeHealth(a.Worker.Node)} {
		if health == nil || !health.Benched() {
			continue
		}
		benched = true
		if a.Placed > health.Bench.Since {
			health.Bench.Pause = min(2*health.Bench.Pause, longestBench)
			c.scheduleProbe(site, health)
		}
	}
	return benched
}

// badNodes returns the nodes that a new allocation for the job is to keep off.
func (c *Core) badNodes(job *model.Job, site *model.Site) []model.NodeName {
	bad := map[model.NodeName]bool{}
	for _, health := range site.Record.Nodes {
		if health.Excludes(job, c.env.Now) {
			bad[health.Node] = true
		}
	}
	for place := range job.AvoidCount {
		if place.Site == site.Name && place.Node != "" {
			bad[place.Node] = true
		}
	}
	return slices.Sorted(maps.Keys(bad))
}

// excludesBadNodes reports whether a queued allocation keeps off all the job's bad nodes.
func (c *Core) excludesBadNodes(w *model.Worker, job *model.Job) bool {
	return !slices.ContainsFunc(c.badNodes(job, w.Site), func(node model.NodeName) bool { return !slices.Contains(w.Exclude, node) })
}

package core

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A task may fail because of where it ran, as when a program is missing there.
// Earlier successes prove nothing, since a host can break at any time. So a task
// that fails is rerun, at no cost to its retries, for as long as a site is left
// that it has not tried. Two things cut that short, so that bad tasks stay cheap:
// later successes at the places where it failed, and the presumption in presume.go.

const (
	// recentAttempts is for how many failures at a place a success there stays recent.
	recentAttempts = 3
	// mostPardons keeps a bad task from going round the sites that it has tried for ever.
	mostPardons = 3
	// nodesToTry is how many tries a task gets at a cluster. Each costs a wait in its queue.
	nodesToTry = 3
	// enoughWitnesses is how many places must have worked since they failed a task, for the fault to be the task's.
	enoughWitnesses = 3
)

// trust notes that a job's tasks can succeed at a done attempt's place.
func trust(a *model.Attempt) {
	job, place := a.Job, a.Worker.Place()
	if job.Tasks == 1 {
		return // nothing is left to fail
	}
	if job.Trust == nil {
		job.Trust, job.Succeeded = map[model.Place]int{}, map[model.Place]model.AttemptID{}
	}
	job.Trust[place] = recentAttempts
	job.Succeeded[place] = max(job.Succeeded[place], a.ID)
}

// excuse reports whether a failed attempt earns its task a free rerun.
func (c *Core) excuse(a *model.Attempt) bool {
	job, task, site := a.Job, a.Task, a.Site()
	triedBefore := task.FailuresAt(site.Name) >= triesAt(site)
	benched := !task.LastResort && c.failProbe(a)
	c.noteFailure(a)
	if job.Once || task.State == model.TaskDone || witnesses(job, task) >= enoughWitnesses {
		return false
	}

	nowhereLeft := len(c.detour(job, task).Avoids) == 0
	wasProbe := benched && (c.canRunBeside(job, site.Name) || a.Worker.Place().Node != "")
	switch {
	case nowhereLeft && !wasProbe:
		if task.Fails == 0 {
			job.BadInARow++
		}
		return false
	case presumedBad(job, task):
		task.Presumed = true
		return false
	case nowhereLeft || triedBefore:
		if task.Pardons >= mostPardons {
			return false
		}
		task.Pardons++
	}
	return true
}

// noteFailure records a failed attempt's place with its task and its job.
func (c *Core) noteFailure(a *model.Attempt) {
	job, task, place := a.Job, a.Task, a.Worker.Place()
	i := slices.IndexFunc(task.Failures, func(f model.Failure) bool { return f.Place == place })
	if i < 0 {
		i = len(task.Failures)
		task.Failures = append(task.Failures, model.Failure{Place: place})
	}
	task.Failures[i].Times++
	task.Failures[i].After = c.lastAttempt
	if job.Trust[place] > 0 {
		job.Trust[place]--
	}
}

// witnesses counts the places that failed a task, and have since been given another of its job and done it.
func witnesses(job *model.Job, task *model.Task) (count int) {
	for _, failure := range task.Failures {
		if job.Succeeded[failure.Place] > failure.After {
			count++
		}
	}
	return count
}

// awaitsWitnesses reports whether a task has failed at enough places that seem sound
// for their next results to settle its case. The job's new tasks then go before it.
func awaitsWitnesses(job *model.Job, task *model.Task) bool {
	trusted := 0
	for _, failure := range task.Failures {
		if job.Trust[failure.Place] > 0 {
			trusted++
		}
	}
	return task.OwedRerun && trusted >= enoughWitnesses && witnesses(job, task) < enoughWitnesses
}

// triesAt returns how many failures of one task show that a site cannot run it.
func triesAt(site *model.Site) int {
	if site.Batch == nil {
		return 1
	}
	return max(min(site.Batch.Nodes, nodesToTry), 1)
}

// A prospect ranks a site as the place for a task's free rerun. The highest is the best.
type prospect int

const (
	noProspect prospect = iota
	benchedSite
	otherNode
	untriedSite
)

func prospectAt(site *model.Site, job *model.Job, task *model.Task) prospect {
	failures := task.FailuresAt(site.Name)
	benched := site.Record.Health.Benched()
	onlySlow := site == job.SlowQueue && site.Refusal == "" // the job keeps from its queue for a while, but a late result beats a failure
	switch {
	case !site.Up() || !job.Fits(site) && !onlySlow || failures >= triesAt(site), benched && failures > 0:
		return noProspect
	case benched:
		return benchedSite
	case failures > 0:
		return otherNode
	default:
		return untriedSite
	}
}

// detour returns what steers a task to the best of the sites that are left for it. It is zero if none is.
func (c *Core) detour(job *model.Job, task *model.Task) model.Detour {
	best := noProspect
	for _, site := range c.env.Sites {
		best = max(best, prospectAt(site, job, task))
	}
	if best == noProspect {
		return model.Detour{}
	}
	detour := model.Detour{LastResort: best == benchedSite}
	for _, failure := range task.Failures {
		site := c.sites[failure.Site]
		place := failure.Whole()
		if site != nil && prospectAt(site, job, task) == best {
			place = failure.Place
			if place.Node == "" {
				continue // to avoid a node that is not known would close the whole cluster
			}
		}
		if !slices.Contains(detour.Avoids, place) {
			detour.Avoids = append(detour.Avoids, place)
		}
	}
	return detour
}

func (c *Core) canRunBeside(job *model.Job, site model.SiteName) bool {
	return slices.ContainsFunc(c.env.Sites, func(other *model.Site) bool {
		return other.Name != site && other.Up() && !other.Record.Health.Benched() && job.Fits(other)
	})
}

// setOwed says whether a task is owed a free rerun, steers it accordingly, and keeps its job's counts.
func (c *Core) setOwed(job *model.Job, task *model.Task, owed bool) {
	countDetour(job, task.Detour, -1)
	task.OwedRerun, task.Detour = owed, model.Detour{}
	if owed {
		task.Detour, c.blaming = c.detour(job, task), true
	}
	countDetour(job, task.Detour, +1)
}

func countDetour(job *model.Job, detour model.Detour, change int) {
	if detour.LastResort {
		job.LastResorts += change
	}
	for _, place := range detour.Avoids {
		if job.Doubts == nil {
			job.Doubts = map[model.Place]int{}
		}
		job.Doubts[place] += change
		if job.Doubts[place] == 0 {
			delete(job.Doubts, place)
		}
	}
}

// countBlame derives the detours and counts of a job that the core takes in.
func (c *Core) countBlame(job *model.Job) {
	job.Doubts, job.LastResorts, job.Suspects = nil, 0, 0
	derive := func(task *model.Task) {
		task.Detour = model.Detour{}
		c.setOwed(job, task, task.OwedRerun)
	}
	for _, task := range job.Requeued {
		derive(task)
		if isSuspect(task) {
			job.Suspects++
		}
	}
	for _, a := range job.Attempts {
		if a == a.Task.Attempts[0] {
			derive(a.Task)
		}
	}
}

// relent steers the free reruns anew after a change to the sites. Jobs and tasks
// go back to the sites that they keep from, if no other is left for them.
func (c *Core) relent() {
	if !c.blaming {
		return
	}
	for job := range c.Jobs() {
		c.relentFor(job)
	}
}

func (c *Core) relentFor(job *model.Job) {
	c.corner(job)
	if !c.blaming {
		return
	}
	for _, task := range job.Requeued {
		c.setOwed(job, task, task.OwedRerun)
	}
}

func (c *Core) corner(job *model.Job) { job.OnlyBenchedSites = c.blaming && !c.canRunBeside(job, "") }

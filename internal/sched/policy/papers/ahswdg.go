package papers

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/policy/standard"
)

// AHSWDG is the ant heuristic of Saxena, Kumar, Kumar and Saxena, "An Ant Based
// Heuristic Approach to Scheduling & Workload Distribution in Computational
// Grids". The job at the head of one queue goes to the idle site with the most
// pheromone. Failed jobs go first, and elsewhere. When nothing waits, running
// jobs move to better sites that have become idle.
func AHSWDG(env *policy.Env) policy.Policy {
	means, observers := withMeans(env)
	pheromones := newPheromone(env, means)
	return policy.Policy{
		Planner:   &antPlanner{Env: env, pheromone: pheromones, runTime: predict.ByPastRuns(means), queued: map[*model.Job]bool{}, moved: map[*model.Task]int{}},
		Observers: append([]policy.Observer{pheromones}, observers...), // it goes by the prediction from before the run
		SiteStats: pheromones.stats,
		Split: func(job *model.JobSpec, sites []*model.Site, items int64) []model.Share {
			return standard.Split(job, pheromones.bestGroup(sites), items)
		},
	}
}

const (
	// mostMoves bounds the moves of one task, each of which costs a save and a resumption.
	mostMoves = 3
	// A task moves if that takes under this share of the time that staying would. The rest allows for errors of prediction.
	moveIf = 0.9
)

// antPlanner is AHSWDG's planner.
type antPlanner struct {
	policy.NoPromises
	*policy.Env
	pheromone *pheromone
	runTime   predict.Predictor

	queue  []*model.Job
	queued map[*model.Job]bool // those in the queue
	failed []*model.Attempt
	moves  []move // under way
	moved  map[*model.Task]int
}

// A move holds room at its target while the attempt saves.
type move struct {
	*model.Attempt
	target *model.Site
}

func (c *antPlanner) Observe(e model.Event) {
	switch {
	case e.Kind == model.JobReady && !c.queued[e.Job]:
		c.queue = append(c.queue, e.Job)
		c.queued[e.Job] = true
	case e.Kind != model.AttemptEnded:
	case e.Task.State != model.TaskWaiting:
		delete(c.moved, e.Task)
	case e.Attempt.Outcome == model.Lost:
		c.failed = append(c.failed, e.Attempt)
	}
}

func (c *antPlanner) Plan(d policy.Dispatcher) model.Time {
	c.completeMoves(d)

	var front []*model.Job
	for _, a := range c.failed {
		if !c.start(d, a.Job, a.Site()) && !slices.Contains(front, a.Job) {
			front = append(front, a.Job)
		}
	}
	c.failed = nil
	if len(front) > 0 {
		c.queue = slices.Concat(front, slices.DeleteFunc(c.queue, func(job *model.Job) bool { return slices.Contains(front, job) }))
	}

	for i := 0; i < len(c.queue); {
		switch job := c.queue[i]; {
		case !job.Ready(c.Now):
			delete(c.queued, job)
			copy(c.queue[1:], c.queue[:i])
			c.queue = c.queue[1:]
		case c.start(d, job, nil): // its next task is tried in the next round
		case slices.ContainsFunc(c.Sites, func(site *model.Site) bool { return predict.Usable(site, job) }):
			return model.Never
		default:
			i++ // none of its sites is up, so it holds nobody back
		}
	}
	c.migrate(d)
	return model.Never
}

// idle returns the sites that have room for a task of the job, the best first.
func (c *antPlanner) idle(job *model.Job) []*model.Site {
	sites := slices.DeleteFunc(slices.Clone(c.Sites), func(site *model.Site) bool { return !c.hasRoom(site, job) })
	slices.SortStableFunc(sites, c.pheromone.mostAppealing)
	return sites
}

func (c *antPlanner) hasRoom(site *model.Site, job *model.Job) bool {
	free := site.Free
	for _, m := range c.moves {
		if m.target == site {
			free = free.Minus(m.Job.Needs)
		}
	}
	return free.Covers(job.Needs) && predict.Usable(site, job)
}

// start starts one of a job's tasks at the best idle site other than avoid, and reports whether it could.
func (c *antPlanner) start(d policy.Dispatcher, job *model.Job, avoid *model.Site) bool {
	return slices.ContainsFunc(c.idle(job), func(site *model.Site) bool {
		return site != avoid && c.keepsSplit(job, site) && d.Start(job, site, c.runTime(job, site)) != nil
	})
}

// keepsSplit keeps the parts of a split job at the sites they were cut for, as long as those can take them.
func (c *antPlanner) keepsSplit(job *model.Job, site *model.Site) bool {
	return job.Split == nil || slices.ContainsFunc(job.Requeued, func(task *model.Task) bool {
		home := job.SplitSite(task.Number)
		return home == site.Name || task.Tries > 0 ||
			!slices.ContainsFunc(c.Sites, func(s *model.Site) bool { return s.Name == home && predict.Usable(s, job) })
	})
}

// completeMoves resumes the attempts that have saved and stopped. One that did not save runs on, and gives up its room.
func (c *antPlanner) completeMoves(d policy.Dispatcher) {
	c.moves = slices.DeleteFunc(c.moves, func(m move) bool {
		if m.Outcome == model.Moved {
			d.Start(m.Job, m.target, c.runTime(m.Job, m.target))
		}
		return m.Outcome.Ended() || m.Intent != model.ToSuspend
	})
}

// migrate offers each idle site, the best first, to the running attempt that
// would end last of those that gain enough by moving.
func (c *antPlanner) migrate(d policy.Dispatcher) {
	for _, target := range slices.SortedStableFunc(slices.Values(c.Sites), c.pheromone.mostAppealing) {
		for target.Free.CPUs > 0 {
			a := c.bestMover(target)
			if a == nil {
				break
			}
			c.moves = append(c.moves, move{a, target})
			c.moved[a.Task]++
			d.Suspend(a)
		}
	}
}

func (c *antPlanner) bestMover(target *model.Site) (best *model.Attempt) {
	var longest model.Duration
	for _, source := range c.Sites {
		if !source.Up() || source.Pace() >= target.Pace() || c.pheromone.appeal(source) >= c.pheromone.appeal(target) {
			continue
		}
		for _, a := range source.Holders {
			job := a.Job
			if !a.Suspendable() || c.moved[a.Task] >= mostMoves || !c.hasRoom(target, job) {
				continue
			}
			left := c.pheromone.work(job) - a.Work(c.Now)
			stay := left.Over(job.PaceAt(source))
			leave := 2*job.CheckpointCost + predict.WorkerWait(job, target) + target.Transfer(job.InputBytes) + left.Over(job.PaceAt(target))
			if float64(leave) < moveIf*float64(stay) && stay > longest {
				best, longest = a, stay
			}
		}
	}
	return best
}

// Bookings is empty: a job has no site until it starts.
func (c *antPlanner) Bookings() []model.Booking { return nil }

package policy

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// AHSWDG is the ant heuristic of Saxena, Kumar, Kumar and Saxena, "An Ant Based
// Heuristic Approach to Scheduling & Workload Distribution in Computational
// Grids". The job at the head of one queue goes to the idle site with the most
// pheromone. Failed jobs go first, and elsewhere. When nothing waits, running
// jobs move to better sites that have become idle.
func AHSWDG(env *Env) Policy {
	means, observers := withMeans(env)
	trails := newPheromone(env, means)
	return Policy{
		Planner:   &colony{Env: env, trails: trails, predict: predict.ByPastRuns(means), queued: map[*model.Job]bool{}, moved: map[*model.Task]int{}},
		Observers: append([]Observer{trails}, observers...), // it goes by the prediction from before the run
		Spread:    trails.bestGroup,
		Opinion:   trails.opinion,
	}
}

const (
	mostMoves = 3   // of one task
	moveIf    = 0.9 // of the time that staying would take
)

type colony struct {
	unpromising
	*Env
	trails  *pheromone
	predict predict.Predictor

	main   []*model.Job
	queued map[*model.Job]bool // those in main
	failed []*model.Attempt
	moves  []move // under way
	moved  map[*model.Task]int
}

// A move holds room at its target while the attempt saves.
type move struct {
	*model.Attempt
	target *model.Site
}

func (c *colony) Observe(e model.Event) {
	switch {
	case e.Kind == model.JobReady && !c.queued[e.Job]:
		c.main, c.queued[e.Job] = append(c.main, e.Job), true
	case e.Kind != model.AttemptEnded:
	case e.Task.State != model.TaskWaiting:
		delete(c.moved, e.Task)
	case e.Attempt.Outcome == model.Lost:
		c.failed = append(c.failed, e.Attempt)
	}
}

func (c *colony) Plan(d Dispatcher) model.Time {
	c.completeMoves(d)

	var front []*model.Job
	for _, a := range c.failed {
		if !c.start(d, a.Job, a.Site()) && !slices.Contains(front, a.Job) {
			front = append(front, a.Job)
		}
	}
	if c.failed = nil; len(front) > 0 {
		c.main = slices.Concat(front, slices.DeleteFunc(c.main, func(job *model.Job) bool { return slices.Contains(front, job) }))
	}

	for i := 0; i < len(c.main); {
		switch job := c.main[i]; {
		case !job.Ready(c.Now):
			delete(c.queued, job)
			copy(c.main[1:], c.main[:i])
			c.main = c.main[1:]
		case c.start(d, job, nil):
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
func (c *colony) idle(job *model.Job) []*model.Site {
	sites := slices.DeleteFunc(slices.Clone(c.Sites), func(site *model.Site) bool { return !c.hasRoom(site, job) })
	slices.SortStableFunc(sites, c.trails.mostAppealing)
	return sites
}

func (c *colony) hasRoom(site *model.Site, job *model.Job) bool {
	free := site.Free
	for _, m := range c.moves {
		if m.target == site {
			free = free.Minus(m.Job.Needs)
		}
	}
	return free.Covers(job.Needs) && predict.Usable(site, job)
}

// start starts one of a job's tasks at the best idle site but one.
func (c *colony) start(d Dispatcher, job *model.Job, avoid *model.Site) bool {
	return slices.ContainsFunc(c.idle(job), func(site *model.Site) bool {
		return site != avoid && c.welcome(job, site) && d.Start(job, site, c.predict(job, site)) != nil
	})
}

// welcome keeps the parts of a split job at the sites they were cut for, as long as those can take them.
func (c *colony) welcome(job *model.Job, site *model.Site) bool {
	return job.Split == nil || slices.ContainsFunc(job.Requeued, func(task *model.Task) bool {
		home := job.SplitSite(task.Number)
		return home == site.Name || task.Tries > 0 ||
			!slices.ContainsFunc(c.Sites, func(s *model.Site) bool { return s.Name == home && predict.Usable(s, job) })
	})
}

// completeMoves resumes the attempts that have saved and stopped. One that did not save runs on, and gives up its room.
func (c *colony) completeMoves(d Dispatcher) {
	c.moves = slices.DeleteFunc(c.moves, func(m move) bool {
		if m.Outcome == model.Moved {
			d.Start(m.Job, m.target, c.predict(m.Job, m.target))
		}
		return m.Outcome.Ended() || m.Intent != model.ToSuspend
	})
}

// migrate offers each idle site, the best first, to the running attempt that
// would end last of those that gain enough by moving.
func (c *colony) migrate(d Dispatcher) {
	for _, target := range slices.SortedStableFunc(slices.Values(c.Sites), c.trails.mostAppealing) {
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

func (c *colony) bestMover(target *model.Site) (best *model.Attempt) {
	var longest model.Duration
	for _, source := range c.Sites {
		if !source.Up() || source.Pace() >= target.Pace() || c.trails.appeal(source) >= c.trails.appeal(target) {
			continue
		}
		for _, a := range source.Holders {
			job := a.Job
			if !a.Suspendable() || c.moved[a.Task] >= mostMoves || !c.hasRoom(target, job) {
				continue
			}
			left := c.trails.work(job) - a.Work(c.Now)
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
func (c *colony) Bookings() []model.Booking { return nil }

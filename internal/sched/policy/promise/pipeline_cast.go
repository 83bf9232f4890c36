package promise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// An actor is a job in a rehearsal. Its times are milliseconds from now.
type actor struct {
	*entry
	own  bool // it is a step of the pipeline at hand
	tier tier
	due  model.Time

	parents  []*actor
	perches  []perch // its running tasks
	tasks    int     // the others
	stages   []stage // where they may run
	work     curve   // of one task
	average  curve   // of a sweep's tasks
	likeness float64 // how far a task shares its job's luck, from 0 to 1

	luck, end float64 // in the run at hand
	meanEnd   float64
}

// A stage is a site as it is for one job.
type stage struct {
	*ground
	lanes          int // that a task takes
	pace           float64
	wait, overhead float64
	span           float64 // a task's likely time, its wait included
}

// A perch is a running task.
type perch struct {
	stage
	from float64
	rest curve
}

// A curve is a distribution of lengths, at every half deviation of luck.
type curve [2*widestLuck*2 + 1]float64

const widestLuck = 3

func curveOf(quantile func(float64) model.Duration) (c curve) {
	for i := range c {
		c[i] = float64(quantile(distuv.UnitNormal.CDF(float64(i)/2 - widestLuck)))
	}
	return c
}

func (c *curve) at(luck float64) float64 {
	x := 2 * (min(max(luck, -widestLuck), widestLuck) + widestLuck)
	i := min(int(x), len(c)-2)
	return c[i] + (x-float64(i))*(c[i+1]-c[i])
}

func (c *curve) spread() float64 { return math.Log(c.at(1) / c.at(-1)) }

// cast returns a pipeline's steps and the jobs that bear on them or that they
// may harm, in the order in which they get their room.
func (s *steward) cast(whole *model.Job, steps []*entry, deadlines []model.Time, as model.Standing) []*actor {
	rank := standing
	switch {
	case whole.Deadline == model.Never:
		rank = undated
	case whole.Deadline <= s.Now:
		rank = forlorn
	case as == model.Standby:
		rank = standby
	}
	byID, all := make(map[model.JobID]*actor, len(steps)), make([]*actor, 0, len(steps))
	actorOf := func(e *entry) *actor {
		if byID[e.ID] == nil {
			s.refresh(e)
			byID[e.ID] = s.newActor(e)
			all = append(all, byID[e.ID])
		}
		return byID[e.ID]
	}
	for i, e := range steps {
		a := actorOf(e)
		a.own, a.tier, a.due = true, rank, deadlines[i]
	}
	for seat := range s.seats {
		actorOf(seat.entry)
	}
	for _, e := range s.waiting {
		if tier := s.tier(e); e.Standing.Promised() || tier < rank || tier == rank && e.Deadline <= whole.Deadline {
			actorOf(e)
		}
	}
	slices.SortFunc(all, func(a, b *actor) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.due, b.due), cmp.Compare(a.ID, b.ID))
	})

	order, entered := make([]*actor, 0, len(all)), make(map[*actor]bool, len(all))
	var enter func(*actor)
	enter = func(a *actor) {
		if entered[a] {
			return
		}
		entered[a] = true
		for _, job := range a.Parents {
			if job.IsPipeline() {
				continue // its steps are among them
			}
			parent := byID[job.ID]
			if parent == nil {
				parent = actorOf(s.entry(job))
			}
			enter(parent)
			a.parents = append(a.parents, parent)
		}
		order = append(order, a)
	}
	for _, a := range all {
		enter(a)
	}
	return order
}

func (s *steward) newActor(e *entry) *actor {
	a := &actor{entry: e, tier: s.tier(e), due: e.Deadline, tasks: e.Waiting() + len(e.Attempts), work: curveOf(e.next.Quantile), likeness: 1}
	if e.Tasks > 1 {
		a.work, a.average = curveOf(e.forecast.Task.After(0).Quantile), curveOf(e.forecast.Average)
		a.likeness = min(1, a.average.spread()/max(a.work.spread(), math.SmallestNonzeroFloat64))
	}
	for i := range s.grounds {
		if g := &s.grounds[i]; predict.Usable(g.Site, e.Job) {
			a.stages = append(a.stages, s.stageOf(e, g))
		}
	}
	for seat := range s.seatsOf(e.Job) {
		if g := s.ground(seat.Site()); g.Up() { // or else it is taken to run again
			rest := curveOf(e.forecast.Remaining(seat.Attempt, s.Now).Quantile)
			a.perches, a.tasks = append(a.perches, perch{s.stageOf(e, g), float64(max(0, s.resumes(seat.Attempt).Sub(s.Now))), rest}), a.tasks-1
		}
	}
	return a
}

func (s *steward) stageOf(e *entry, g *ground) stage {
	pace := e.PaceAt(g.Site)
	if e.Checkpoints {
		pace /= 1 + g.hazard.Overhead(e.CheckpointCost)
	}
	return stage{
		ground: g, lanes: max(1, lanesAt(g)/max(1, g.Capacity.Holds(e.Needs))), pace: pace,
		wait: float64(predict.WorkerWait(e.Job, g.Site)), overhead: float64(s.length(e, g, 0) + launch), span: float64(s.span(e, g)),
	}
}

// lanesAt returns how many tasks a rehearsal runs side by side at a site, at the most.
func lanesAt(g *ground) int {
	const most = 4096
	return min(max(1, g.Capacity.CPUs), most)
}

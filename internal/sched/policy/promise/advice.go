package promise

import (
	"cmp"
	"maps"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// An advisor tries out what a user could do for a job at risk.
type advisor struct {
	*env
	jobs      *jobTable
	pool      *pool
	queue     *queue
	estimator *estimator
	admission *admission
	pipelines *pipelineJudge
}

// advise returns the remedies that would help a job. A step has none of its own.
func (a *advisor) advise(job *model.Job) []model.Remedy {
	switch {
	case job.PipelineJob != nil:
		return nil
	case job.IsPipeline():
		return a.advisePipeline(job)
	default:
		return a.adviseJob(a.jobs.get(job))
	}
}

// adviseJob returns a later deadline first, and then the other remedies, the best first.
func (a *advisor) adviseJob(j *jobState) []model.Remedy {
	// A remedy must gain this much, or restore the confidence. A lower gain lists more that hardly help.
	const leastGain = 0.05
	enough := min(*a.estimator.currentOutlook(j.Job).Chance+leastGain, j.Confidence)

	// Each trial puts the job, or a changed copy of it, into the queue for itself.
	a.queue.remove(j)
	defer a.queue.add(j)

	var remedies []model.Remedy
	offer := func(r model.Remedy) {
		if r.Chance >= enough {
			remedies = append(remedies, r)
		}
	}
	if j.NotBefore > a.Now {
		opened := j.clone()
		opened.NotBefore = a.Now
		offer(model.Remedy{Kind: model.OpenWindow, Chance: a.chanceIfSubmitted(opened)})
	}
	for _, other := range a.competitors(j) {
		offer(model.Remedy{Kind: model.CancelOther, Job: other.ID, Chance: a.chanceWithout(j, other)})
	}
	slices.SortStableFunc(remedies, func(x, y model.Remedy) int { return cmp.Compare(y.Chance, x.Chance) })

	asItIs := a.admission.try(j)
	deadline := a.admission.earliestPromise(j, asItIs)
	if deadline == model.Never {
		return remedies
	}
	postponed := j.clone()
	postponed.Deadline = deadline
	return slices.Insert(remedies, 0, model.Remedy{Kind: model.Postpone, Deadline: deadline, Chance: a.chanceIfSubmitted(postponed)})
}

// advisePipeline returns the one remedy that a pipeline has, which is a later deadline.
func (a *advisor) advisePipeline(pipeline *model.Job) []model.Remedy {
	postponed := *pipeline
	postponed.Deadline = a.pipelines.Rule(pipeline).Verdict.SafeBy
	if postponed.Deadline == model.Never || postponed.Deadline <= pipeline.Deadline {
		return nil
	}
	chance := a.pipelines.Rule(&postponed).Verdict.Chance
	if chance == nil {
		return nil
	}
	return []model.Remedy{{Kind: model.Postpone, Deadline: postponed.Deadline, Chance: *chance}}
}

func (a *advisor) chanceIfSubmitted(j *jobState) float64 {
	t := a.admission.try(j)
	return t.odds.chanceBy(j.Deadline)
}

// competitors returns the jobs that take the most of what a waiting job needs before its deadline.
func (a *advisor) competitors(j *jobState) []*jobState {
	// Each one that is tried costs a layout.
	const mostTried = 6
	if j.Waiting() == 0 {
		return nil
	}
	inTheWay := func(demand model.Load) float64 { return a.pool.timeFor(demand.Among(j.Needs)) }
	taken := map[*jobState]float64{}
	for r := range a.pool.allRunning {
		if j.MayUse(r.Site()) {
			taken[r.state] += inTheWay(r.Job.Needs.Load().Times(r.runsBetween(a.Now, j.Deadline)))
		}
	}
	for _, other := range a.queue.front() {
		if other.Deadline <= j.Deadline || j.Standing == model.Standby {
			taken[other] += inTheWay(other.waitingDemand())
		}
	}
	delete(taken, j)
	for _, parent := range j.Parents {
		delete(taken, a.jobs.byID[parent.ID])
	}
	largestFirst := slices.SortedFunc(maps.Keys(taken), func(x, y *jobState) int {
		return cmp.Or(cmp.Compare(taken[y], taken[x]), byDeadline(x, y))
	})
	return largestFirst[:min(len(largestFirst), mostTried)]
}

// chanceWithout returns the chance that a job would have if another were cancelled now.
// It takes the other out of the queue and the pool, and puts it back afterwards.
func (a *advisor) chanceWithout(j, other *jobState) float64 {
	a.queue.remove(other)
	defer a.queue.add(other)
	for r := range a.pool.runningOf(other.Job) {
		a.pool.setLikelyEnd(r, a.Now+1)
		r.cautiousEnd = r.likelyEnd
		r.forecastExpires = model.Never
		defer a.pool.updateForecast(r)
	}
	o, _ := a.estimator.estimate(j)
	return o.chanceBy(j.Deadline)
}

package promise

import (
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
)

// A ceiling is the chance that no hard limit kills one of a job's tasks, and the limit that is likeliest to.
type ceiling struct {
	chance float64
	limit  model.Reason
}

// noCeiling is that of a job which no limit threatens.
func noCeiling() ceiling { return ceiling{chance: 1} }

// lowered returns the lower of this ceiling and another.
func (c ceiling) lowered(chance float64, limit model.Reason) ceiling {
	if chance < c.chance {
		return ceiling{chance, limit}
	}
	return c
}

// canBeCutShortAt reports whether a site has a time limit that would undo a task's work.
func (j *jobState) canBeCutShortAt(site *model.Site) bool {
	return !j.Checkpoints && site.TimeLimit() != model.Forever
}

// exceedsTimeLimit reports whether a site's time limit is likely to end a task that cannot resume.
func (j *jobState) exceedsTimeLimit(site *model.Site) bool {
	return j.canBeCutShortAt(site) && j.lengthAt(site, j.likely) > site.TimeLimit()
}

// wouldFailAt reports whether a site lacks the job's program, or is known to give a task too little time.
func (j *jobState) wouldFailAt(site *model.Site) bool {
	return j.Missing.At(site.Name) || j.exceedsTimeLimit(site) && j.forecast.Basis.Known()
}

// isWorthTrying reports whether the job may use a site, and would not fail there while another site would do.
func (j *jobState) isWorthTrying(site *model.Site) bool {
	if !predict.Usable(site, j.Job) {
		return false
	}
	wouldDo := func(other *model.Site) bool { return predict.Usable(other, j.Job) && !j.wouldFailAt(other) }
	return !j.wouldFailAt(site) || !slices.ContainsFunc(j.world.Sites, wouldDo)
}

// longestLimitSite returns the usable site that gives a task the most time, or nil if there is none.
func (j *jobState) longestLimitSite() *model.Site {
	var longest *model.Site
	for _, site := range j.world.Sites {
		if predict.Usable(site, j.Job) && (longest == nil || site.TimeLimit() > longest.TimeLimit()) {
			longest = site
		}
	}
	return longest
}

// workWithinLimit returns how much work an attempt can do before a site's time limit ends it.
func (j *jobState) workWithinLimit(site *model.Site) model.Duration {
	return (site.TimeLimit() - predict.Overhead(j.Job, site, 0)).Times(j.PaceAt(site))
}

func timeLimitOf(site *model.Site) model.Reason {
	return model.Reason{Cause: model.OverTimeLimit, Site: site.Name, Limit: site.TimeLimit()}
}

func timeoutOf(job *model.Job) model.Reason {
	return model.Reason{Cause: model.OverTimeout, Limit: job.Timeout}
}

// ceilingOf returns the ceiling of a job that has the given odds.
func (e *estimator) ceilingOf(j *jobState, o *odds) ceiling {
	site := j.placement.site // A sweep has none.
	var elapsed model.Duration
	if !j.isSweep() && j.Waiting() == 0 && len(j.Attempts) > 0 {
		attempt := j.Attempts[0]
		site = attempt.Site()
		elapsed = max(0, attempt.RanFor(e.Now))
	}
	fits := func(work model.Duration) float64 {
		if j.isSweep() {
			return j.chanceAllTasksWithin(work)
		}
		return o.run.Work.Within(work - elapsed.Times(o.run.Here.Pace))
	}

	c := noCeiling()
	if j.Timeout > 0 {
		c = c.lowered(fits(j.Timeout.Times(o.run.Here.Pace)), timeoutOf(j.Job))
	}
	if j.Checkpoints || site != nil && !j.canBeCutShortAt(site) {
		return c
	}
	// A task that is cut short starts over at a site that gives it longer, so that site's limit counts if there is time for both tries.
	longest := j.longestLimitSite()
	if longest != nil && (site == nil || o.start.Add(site.TimeLimit()-elapsed).Add(j.lengthAt(longest, j.cautious)) <= j.Deadline) {
		site = longest
	}
	if site != nil && j.canBeCutShortAt(site) {
		c = c.lowered(fits(j.workWithinLimit(site)), timeLimitOf(site))
	}
	return c
}

// chanceAllTasksWithin returns the chance that none of a sweep's unfinished tasks has more than so much work.
func (j *jobState) chanceAllTasksWithin(work model.Duration) float64 {
	// Taking the tasks to be independent is cheap, and too gloomy, since their errors have a common cause.
	// Above this chance the difference does not matter.
	const nearlySure = 0.999
	tasks := j.unfinishedTasks()
	if j.forecast.Basis.Runs == 0 {
		// Nothing is known yet of how far the tasks differ. A guess at that would rule out every large sweep.
		tasks = 1
	}
	independent := math.Pow(1-j.forecast.Task.Above(work), float64(tasks))
	if independent > nearlySure || tasks == 1 {
		return independent
	}
	longestTask := j.forecast.Span(tasks, nil, tasks, 0)
	return 1 - longestTask.Above(work)
}

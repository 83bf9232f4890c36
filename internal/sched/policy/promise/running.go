package promise

import (
	"cmp"
	"iter"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/predict"
	"github.com/duly-scheduler/duly/internal/sched/timeline"
)

// A running is an attempt that holds capacity, with the forecast of its end.
type running struct {
	*model.Attempt
	state *jobState

	workLeft        forecast.Remaining
	workFrom        model.Time // It ends once workLeft is done, counted from this time.
	likelyEnd       model.Time // Its capacity is taken on the site's timelines until then.
	cautiousEnd     model.Time
	forecastExpires model.Time // By then, having run for so long changes the forecast.
	listed          bool       // It is in the pool's toReconsider.
}

// runsBetween returns how many milliseconds the attempt is expected to run between two times.
func (r *running) runsBetween(from, to model.Time) float64 {
	return float64(max(0, min(r.likelyEnd, to).Sub(from)))
}

// allRunning yields the attempts of every site.
func (p *pool) allRunning(yield func(*running) bool) {
	for i := range p.sites {
		for _, r := range p.sites[i].running {
			if !yield(r) {
				return
			}
		}
	}
}

// runningOf yields those of a job's attempts that hold capacity.
func (p *pool) runningOf(job *model.Job) iter.Seq[*running] {
	return func(yield func(*running) bool) {
		for _, a := range job.Attempts {
			if r := p.find(a); r != nil && !yield(r) {
				return
			}
		}
	}
}

// find returns the pool's record of an attempt, or nil if the attempt holds no capacity.
func (p *pool) find(a *model.Attempt) *running {
	s := p.site(a.Site())
	if i, found := s.indexOf(a); found {
		return s.running[i]
	}
	return nil
}

func (s *siteState) indexOf(a *model.Attempt) (int, bool) {
	return slices.BinarySearchFunc(s.running, a.ID, func(r *running, id model.AttemptID) int { return cmp.Compare(r.ID, id) })
}

// attemptStarted records an attempt that has got its capacity.
func (p *pool) attemptStarted(a *model.Attempt) {
	s := p.site(a.Site())
	r := &running{Attempt: a, state: p.jobs.get(a.Job), likelyEnd: timeline.Always}
	i, _ := s.indexOf(a)
	s.running = slices.Insert(s.running, i, r)
	if p.canYield(a.Job) {
		s.yielders++
		p.yieldNotice = noticeAfter(p.yieldNotice, a.Job)
	}
	p.updateForecast(r)
	if a.Job.Backups {
		s.backupable++
		p.reconsiderLater(r)
	}
}

// attemptEnded frees the capacity of an attempt, if it held any.
func (p *pool) attemptEnded(a *model.Attempt) {
	s := p.site(a.Site())
	if a.Blamed {
		s.hazardExpires = timeline.Always
	}
	i, found := s.indexOf(a)
	if !found {
		return
	}
	p.setLikelyEnd(s.running[i], timeline.Always)
	s.running = slices.Delete(s.running, i, i+1)
	if p.canYield(a.Job) {
		s.yielders--
	}
	if a.Job.Backups {
		s.backupable--
	}
}

// setLikelyEnd lengthens or shortens what an attempt takes on its site's timelines.
func (p *pool) setLikelyEnd(r *running, end model.Time) {
	from, to, needs := r.likelyEnd, end, r.Job.Needs
	if to < from {
		from, to = to, from
		needs = needs.Times(-1)
	}
	s := p.site(r.Site())
	s.busy.Take(from, to, needs)
	if !p.canYield(r.Job) {
		s.ifYielded.Take(from, to, needs)
	}
	r.likelyEnd = end
}

// renewForecasts updates the forecasts that have expired among a site's attempts.
func (p *pool) renewForecasts(s *siteState) {
	if s.nextReview > p.Now {
		return
	}
	s.nextReview = model.Never
	for _, r := range s.running {
		if r.forecastExpires <= p.Now {
			p.updateForecast(r)
			p.reconsiderLater(r)
		}
		s.nextReview = min(s.nextReview, r.forecastExpires)
	}
}

// updateForecast forecasts when an attempt ends, given how long it has run.
func (p *pool) updateForecast(r *running) {
	// A forecast lasts for a third of the time that it has left. Renewing it more often
	// notices an overrun sooner, and costs more.
	const renewalsPerRemainder = 3

	p.jobs.refresh(r.state)
	r.workLeft = r.state.forecast.Remaining(r.Attempt, p.Now)
	r.workFrom = endWithoutWork(r.Attempt, p.Now)
	if r.isYielding() {
		p.setLikelyEnd(r, r.yieldEnds(p.Now))
		r.cautiousEnd = r.likelyEnd
		r.forecastExpires = r.likelyEnd
	} else {
		p.setLikelyEnd(r, r.endAtQuantile(likely, p.Now))
		r.cautiousEnd = r.endAtQuantile(cautious, p.Now)
		r.forecastExpires = p.Now.Add(max(r.likelyEnd.Sub(p.Now)/renewalsPerRemainder, 1))
	}
	s := p.site(r.Site())
	s.nextReview = min(s.nextReview, r.forecastExpires)
}

// endAtQuantile returns the time after now by which the attempt ends with chance q.
func (r *running) endAtQuantile(q float64, now model.Time) model.Time {
	done := r.workFrom.Add(r.workLeft.Quantile(q).Over(r.Job.PaceAt(r.Site())))
	return max(now+1, min(done, stopTime(r.Job, r.ExpectedStart())))
}

// endWithoutWork returns when an attempt would end if only its waiting, pauses and copying were left.
func endWithoutWork(a *model.Attempt, now model.Time) model.Time {
	if !a.Started() {
		return max(now, a.ExpectedStart()).Add(predict.Overhead(a.Job, a.Site(), a.From))
	}
	return max(now, a.Start.Add(a.Paused)).Add(a.Site().Transfer(a.Job.OutputBytes))
}

// restOfRun describes an attempt that stays where it is, with so much work left.
func (p *pool) restOfRun(r *running, left *forecast.Work) forecast.Run {
	run := p.runAt(r.state, p.site(r.Site()))
	run.Work = left
	run.Unsaved = r.Work(p.Now) - r.Task.Saved
	return run
}

// reconsiderLater lists an attempt for the migrator, if a move or a backup is open to it.
func (p *pool) reconsiderLater(r *running) {
	if r.listed || len(p.sites) <= 1 || r.Job.Deadline == model.Never {
		return
	}
	if r.Job.Checkpoints || r.Job.Backups {
		r.listed = true
		p.toReconsider = append(p.toReconsider, r)
	}
}

// nextToReconsider takes the oldest attempt off that list, which must not be empty.
func (p *pool) nextToReconsider() *running {
	r := p.toReconsider[0]
	p.toReconsider = p.toReconsider[1:]
	r.listed = false
	return r
}

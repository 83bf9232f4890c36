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

// A ground is a site as the keeper sees it, before anything is booked.
type ground struct {
	*model.Site
	seats  []*seat           // in order of attempt id
	busy   timeline.Timeline // with every seat taken
	rigid  timeline.Timeline // with only those that cannot be suspended
	yields int               // seats that can
	racers int               // seats that may have backups
	review model.Time        // none of its seats is due for one before this

	pace   float64
	hazard forecast.Hazard
	stale  model.Time // when the hazard is
	steady float64    // the chance that it stays up through a long task
}

// A seat is an attempt that holds capacity, until its forecast end.
type seat struct {
	*model.Attempt
	entry *entry

	rest     forecast.Remaining
	reckoned model.Time // when it had rest left to do
	until    model.Time // its likely end
	safeBy   model.Time // its cautious end
	review   model.Time // when having run so long changes the forecast
	untended bool
	loss     float64 // of chance, if it were suspended for the job at hand
}

// pool sums up the sites that are up, as of the last review.
type pool struct {
	cpus    int
	power   float64             // their CPUs times their pace
	usual   forecast.Conditions // of an average CPU
	fastest float64             // pace, also of sites that may come back
	seated  int
	yields  int            // seats that can be suspended
	notice  model.Duration // that is enough to suspend any recent one
}

// remap takes in a change to a site, and any sites that are new.
func (k *keeper) remap(changed *model.Site) {
	for _, site := range k.Sites[len(k.grounds):] {
		k.grounds = append(k.grounds, ground{Site: site, busy: *timeline.New(site.Capacity), rigid: *timeline.New(site.Capacity)})
	}
	g := k.ground(changed)
	g.busy.Resize(g.Capacity)
	g.rigid.Resize(g.Capacity)
	g.stale, k.epoch = timeline.Always, k.epoch+1
}

func (k *keeper) ground(site *model.Site) *ground { return &k.grounds[site.Index] }

// seats yields every seat.
func (k *keeper) seats(yield func(*seat) bool) {
	for i := range k.grounds {
		for _, s := range k.grounds[i].seats {
			if !yield(s) {
				return
			}
		}
	}
}

func (k *keeper) seatsOf(job *model.Job) iter.Seq[*seat] {
	return func(yield func(*seat) bool) {
		for _, a := range job.Attempts {
			if s := k.seat(a); s != nil && !yield(s) {
				return
			}
		}
	}
}

// seat returns an attempt's seat, or nil.
func (k *keeper) seat(a *model.Attempt) *seat {
	g := k.ground(a.Site())
	if i, found := g.find(a); found {
		return g.seats[i]
	}
	return nil
}

func (g *ground) find(a *model.Attempt) (int, bool) {
	return slices.BinarySearchFunc(g.seats, a.ID, func(s *seat, id model.AttemptID) int { return cmp.Compare(s.ID, id) })
}

func (k *keeper) suspendable(job *model.Job) bool { return job.Checkpoints && k.off != Suspension }

func (k *keeper) sit(a *model.Attempt) {
	g, s := k.ground(a.Site()), &seat{Attempt: a, entry: k.entry(a.Job), until: timeline.Always}
	i, _ := g.find(a)
	if g.seats = slices.Insert(g.seats, i, s); k.suspendable(a.Job) {
		g.yields++
		k.notice = max(a.Job.CheckpointCost*5/4, k.notice-k.notice/64)
	}
	if k.reckon(s); a.Job.Backups {
		g.racers++
		k.tendLater(s)
	}
}

func (k *keeper) rise(a *model.Attempt) {
	g := k.ground(a.Site())
	if a.Blamed {
		g.stale = timeline.Always
	}
	if i, found := g.find(a); found {
		k.holdUntil(g.seats[i], timeline.Always)
		if g.seats = slices.Delete(g.seats, i, i+1); k.suspendable(a.Job) {
			g.yields--
		}
		if a.Job.Backups {
			g.racers--
		}
	}
}

// holdUntil moves the end of a seat's span.
func (k *keeper) holdUntil(s *seat, until model.Time) {
	g, needs := k.ground(s.Site()), s.Job.Needs
	if until < s.until {
		needs = needs.Times(-1)
	}
	from, to := min(s.until, until), max(s.until, until)
	if g.busy.Take(from, to, needs); !k.suspendable(s.Job) {
		g.rigid.Take(from, to, needs)
	}
	s.until = until
}

// reckon forecasts when a seat comes free, given how long it has been taken.
func (k *keeper) reckon(s *seat) {
	k.refresh(s.entry)
	s.rest, s.reckoned = s.entry.forecast.Remaining(s.Attempt, k.Now), k.resumes(s.Attempt)
	if s.Intent == model.ToSuspend {
		k.holdUntil(s, k.saveEnds(s))
		s.safeBy, s.review = s.until, s.until
	} else {
		end := func(q float64) model.Time {
			return max(k.Now+1, min(s.reckoned.Add(s.rest.Quantile(q).Over(s.Job.PaceAt(s.Site()))), cutoff(s.Job, s.Began())))
		}
		k.holdUntil(s, end(likely))
		s.safeBy, s.review = end(cautious), k.Now.Add(max(s.until.Sub(k.Now)/3, 1))
	}
	g := k.ground(s.Site())
	g.review = min(g.review, s.review)
}

// saveEnds returns when a seat would be free if it began to save now.
func (k *keeper) saveEnds(s *seat) model.Time { return k.Now.Add(max(s.Job.CheckpointCost, 1)) }

// resumes returns when an attempt would be over if it had no work left.
func (k *keeper) resumes(a *model.Attempt) model.Time {
	if !a.Started() {
		return max(k.Now, a.Began()).Add(predict.Overhead(a.Job, a.Site(), a.From))
	}
	return max(k.Now, a.Start.Add(a.Paused)).Add(a.Site().Transfer(a.Job.OutputBytes))
}

// cutoff returns when an attempt that starts at a time is stopped, done or not.
func cutoff(job *model.Job, start model.Time) model.Time {
	end := model.Never
	if job.Late == model.LateStop {
		end = job.Deadline
	}
	if job.Timeout > 0 {
		end = min(end, start.Add(job.Timeout))
	}
	return end
}

// review brings the seats and the view of the sites up to date.
func (k *keeper) review() {
	k.pool = pool{notice: k.notice, usual: forecast.Conditions{Pace: 1}}
	long, steady := 2*k.trend.length(), 0.0
	for i := range k.grounds {
		g := &k.grounds[i]
		k.reviewSeats(g)
		if g.pace = g.Pace(); g.State != model.SiteRemoved {
			k.fastest = max(k.fastest, g.pace)
		}
		if !g.Up() {
			continue
		}
		if g.stale <= k.Now {
			g.hazard, g.stale = k.reliability.Hazard(g.Site, k.Now), k.Now.Add(k.Now.Sub(g.Since)/16+1)
		}
		g.steady = g.hazard.Survives(long)
		k.cpus, k.seated, k.yields = k.cpus+g.Capacity.CPUs, k.seated+len(g.seats), k.yields+g.yields
		k.power += float64(g.Capacity.CPUs) * g.pace
		steady += float64(g.Capacity.CPUs) * g.steady
	}
	if k.tare(); k.cpus > 0 {
		k.usual = forecast.Conditions{Pace: k.power / float64(k.cpus), Hazard: forecast.HazardOf(steady/float64(k.cpus), long)}
	}
}

func (k *keeper) reviewSeats(g *ground) {
	if g.review > k.Now {
		return
	}
	g.review = model.Never
	for _, s := range g.seats {
		if s.review <= k.Now {
			k.reckon(s)
			k.tendLater(s)
		}
		g.review = min(g.review, s.review)
	}
}

package promise

import (
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
)

// A keeper is the planner that makes and keeps promises. It holds no bookings
// between events: it lays the front of the queue out afresh over the running
// attempts, at a cost that the queue's length does not change much.
//
// Its files, in the order to read them:
//
//	entry, ground    what is believed about jobs, and about sites and their attempts
//	layout, draft    who gets a booking, in what order, and the paper it is drawn on
//	place, sweep     where a task goes, and where many do
//	rescue, running  suspending work for a job that is short of time; moves and backups
//	flow, weight     the far end of a long queue, and walking it cheaply
//	odds, signs      the chance that the plan gives a job, and its correction
//	promise          the verdict and the outlook
//	cost, advice     jobs that prefer cheap sites; what would help a job at risk
type keeper struct {
	*policy.Env
	off         Part
	history     *forecast.History
	reliability *forecast.Reliability
	calibration *forecast.Calibration

	entries  map[model.JobID]*entry
	waiting  []*entry // those with tasks to start, by deadline
	thrifty  []*entry // those that prefer cost
	grounds  []ground // by site
	untended []*seat  // whose forecast has changed since the last plan
	epoch    int      // counts changes to the sites

	pool
	scales scales
	trend  trend
	draft  draft
}

func newKeeper(env *policy.Env, off Part) *keeper {
	return &keeper{
		Env: env, off: off, entries: map[model.JobID]*entry{},
		history:     forecast.NewHistory(env.Memory),
		reliability: forecast.NewReliability(env.Memory),
		calibration: forecast.NewCalibration(env.Memory),
	}
}

func (k *keeper) Observe(e model.Event) {
	k.scales.weighing++
	switch e.Kind {
	case model.SiteChanged:
		k.remap(e.Site)
	case model.JobAccepted, model.JobRestored:
		k.enlist(e.Job)
		k.trend.arrive(k.entry(e.Job))
	case model.JobChanged:
		k.rejudge(k.entry(e.Job))
	case model.JobEnded:
		k.learn(k.entry(e.Job))
		delete(k.entries, e.Job.ID)
	case model.AttemptOrdered:
		entry := k.entry(e.Job)
		if entry.claims = false; e.Job.Waiting() == 0 {
			k.delist(entry)
		}
	case model.AttemptGotCapacity:
		k.sit(e.Attempt)
	case model.AttemptChanged:
		if s := k.seat(e.Attempt); s != nil && s.Intent == model.ToSuspend {
			k.reckon(s)
		}
	case model.AttemptEnded:
		k.rise(e.Attempt)
		if e.Job.Waiting() > 0 {
			k.enlist(e.Job)
		}
	default:
	}
}

// rejudge treats a job that the user changed as a new one, so that it cannot
// push ahead of a promise. Its verdict stays.
func (k *keeper) rejudge(e *entry) {
	k.waiting = slices.DeleteFunc(k.waiting, func(other *entry) bool { return other == e }) // its deadline may have moved
	if e.Ending != "" {
		return
	}
	k.refresh(e)
	e.stated = nil
	for s := range k.seatsOf(e.Job) {
		k.reckon(s)
	}
	if e.Done+e.Failed < e.Tasks {
		if e.PipelineJob == nil { // a step stands as its pipeline does
			e.Standing = k.try(e).standing
		}
		k.enlist(e.Job)
	}
}

func (k *keeper) Plan(d policy.Dispatcher) model.Time {
	k.review()
	wake := k.reprice()
	k.layOut(toAct, nil)
	for _, s := range k.draft.evicted {
		d.Suspend(s.Attempt)
	}
	for _, b := range k.draft.bookings {
		if b.Start != k.Now {
			continue
		}
		for range b.Width {
			if d.Start(b.Job, b.Site, b.length) == nil {
				break
			}
		}
	}
	// Even if nothing happens, a job may run short of time, or a booking slip because a task overruns.
	if wake = min(wake, k.draft.wake); k.draft.heldIdle {
		for s := range k.seats {
			wake = min(wake, s.until)
		}
	}
	return max(min(wake, k.tendRunning(d)), k.Now.Add(model.Second))
}

func (k *keeper) Bookings() []model.Booking {
	k.review()
	k.layOut(toShow, nil)
	bookings := make([]model.Booking, len(k.draft.bookings))
	for i, b := range k.draft.bookings {
		bookings[i] = b.Booking
	}
	return bookings
}

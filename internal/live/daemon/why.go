package daemon

import (
	"context"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Explanation says how a job stands, and how it came to.
type Explanation struct {
	Now       model.Time
	Job       Job
	Diagnosis model.Diagnosis // empty once it is over
	Sites     []Site          // those that it might use, but that take no work or are in trouble
	Spent     Spent
	Unsaved   []Attempt // some whose last try at a checkpoint failed
}

// Spent divides the time from a job's submission to its end, or to now. Each
// instant counts once, however many tasks ran in it.
type Spent struct {
	Window   model.Duration // it was not allowed to start yet
	Queued   model.Duration // nothing of it ran
	Running  model.Duration // an attempt ran that was not in vain
	Faults   Waste
	Failures Waste
}

// Waste is the attempts that came to nothing in one way.
type Waste struct {
	Alone    model.Duration // the part of the job's time in which only such attempts ran
	Attempts int
	Ran      model.Duration // their run times, added up
	Last     string         // what duly has to say of the newest, if anything
}

// Why explains a job.
func (d *Daemon) Why(ctx context.Context, ref spec.Ref) (Explanation, error) {
	why, err := read(ctx, d, func() (why Explanation, err error) {
		if why.Job, err = d.view(ctx, ref); err != nil {
			return why, err
		}
		why.Now, why.Diagnosis = d.now, d.core.Why(d.now, why.Job.ID)
		if spec := &why.Job.Spec; !why.Job.State.Over() {
			why.Sites = slices.DeleteFunc(d.siteViews(), func(s Site) bool {
				return s.State == model.SiteUp && s.Trouble == "" || !mightSuit(s, spec)
			})
		}
		return why, nil
	})
	if err != nil {
		return why, err
	}
	// There may be a million attempts, so they are read outside the loop.
	account := account{job: why.Job, end: min(why.Job.Finished, why.Now)}
	if err := d.store.AttemptSpans(ctx, why.Job.ID, account.add); err != nil {
		return why, d.storeError(err)
	}
	why.Spent = account.close()
	if why.Job.Spec.Checkpoints {
		attempts, _, err := d.store.Attempts(ctx, why.Job.ID, 0, mostSearched)
		if err != nil {
			return why, d.storeError(err)
		}
		why.Unsaved = unsaved(attempts)
	}
	return why, nil
}

// mightSuit gives the benefit of the doubt to a site that has never said what it has.
func mightSuit(site Site, job *model.JobSpec) bool {
	if site.Capacity.CPUs == 0 {
		site.Capacity, site.Batch = job.Needs, nil
	}
	return site.Suits(job)
}

// account adds up a job's attempts, which must come in order of start.
type account struct {
	job Job
	end model.Time
	Spent
	useful, unfailed, all cover // each takes in the one before
}

func (a *account) add(stint store.AttemptSpan) {
	// Another machine's clock may be a little off.
	from := min(max(stint.Start, a.job.Submitted), a.end)
	to := max(min(stint.End, a.end), from)
	a.all.add(from, to)
	switch stint.Outcome {
	case model.Failed:
		a.Failures.Attempts++
		a.Failures.Last = stint.Message
		a.Failures.Ran += to.Sub(from)
	case model.Lost:
		a.Faults.Attempts++
		a.Faults.Last = stint.Message
		a.Faults.Ran += to.Sub(from)
		a.unfailed.add(from, to)
	default:
		a.unfailed.add(from, to)
		a.useful.add(from, to)
	}
}

func (a *account) close() Spent {
	a.Running = a.useful.length
	a.Faults.Alone = a.unfailed.length - a.useful.length
	a.Failures.Alone = a.all.length - a.unfailed.length
	a.Window = max(min(a.job.Spec.NotBefore, a.job.Started, a.end).Sub(a.job.Submitted), 0)
	a.Queued = max(a.end.Sub(a.job.Submitted)-a.Window-a.all.length, 0)
	return a.Spent
}

// cover measures the union of spans that come in order of start.
type cover struct {
	length model.Duration
	until  model.Time
}

func (c *cover) add(from, to model.Time) {
	c.length += max(to.Sub(max(from, c.until)), 0)
	c.until = max(c.until, to)
}

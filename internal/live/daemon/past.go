package daemon

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

type (
	// Window is a stretch of time, and how finely to see it.
	Window = store.Window
	// Shift is attempts that ran side by side.
	Shift = store.PastRun
	// Outage is a time in which a site was silent or down.
	Outage = store.Outage
	// Reading is a job's chance at one moment.
	Reading = store.ChanceSample
)

// Past is what happened in a window.
type Past struct {
	Shifts  []Shift
	Outages []Outage
	Cut     bool // there are more shifts, and the earliest are left out
}

const mostShifts = 20_000

// Past returns the ended attempts and the outages in a window. It does not hold up the loop.
func (d *Daemon) Past(ctx context.Context, w Window) (past Past, err error) {
	if past.Shifts, err = d.store.PastRuns(ctx, w, mostShifts); err == nil {
		past.Outages, err = d.store.Outages(ctx, w)
	}
	if err != nil {
		return Past{}, d.storeError(err)
	}
	past.Cut = len(past.Shifts) == mostShifts
	return past, nil
}

// Readings returns how a job's chance has moved since its verdict, oldest first.
func (d *Daemon) Readings(ctx context.Context, job model.JobID) ([]Reading, error) {
	readings, err := d.store.ChanceSamples(ctx, job)
	if err != nil {
		return nil, d.storeError(err)
	}
	return readings, nil
}

const (
	// The pause between two readings of a job is this part of its age or of the time
	// it has left, whichever is less. So even a year's job gets under a thousand.
	readingPart  = 30
	shortestRead = 2 * model.Second
	// A round of readings is small and seldom, since each costs a forecast.
	roundPause   = model.Second
	mostReadings = 8
	// leastMove is how far a chance must have moved to be stored again.
	leastMove = 0.005
)

// gauge is how a job's chance was last read.
type gauge struct {
	next     model.Time
	deadline model.Time // that it was read for; another is read at once
	stored   *float64
}

// readChances notes how the jobs' chances move. It rides on turns that happen
// anyway, and never wakes the loop.
func (d *Daemon) readChances() {
	if d.now.Sub(d.gauged) < roundPause && d.now >= d.gauged {
		return
	}
	d.gauged = d.now
	var due []*model.Job
	for job := range d.core.Jobs() {
		g := &d.jobs[job.ID].gauge
		if job.Deadline != g.deadline {
			g.deadline, g.next = job.Deadline, job.Submitted.Add(shortestRead)
		}
		if g.next <= d.now && job.Deadline != model.Never && job.Ending == "" {
			due = append(due, job)
		}
	}
	slices.SortStableFunc(due, func(a, b *model.Job) int { return cmp.Compare(d.jobs[a.ID].gauge.next, d.jobs[b.ID].gauge.next) })
	for _, job := range due[:min(len(due), mostReadings)] {
		g := &d.jobs[job.ID].gauge
		g.next = d.now.Add(max(min(d.now.Sub(job.Submitted), job.Deadline.Sub(d.now))/readingPart, shortestRead))
		if d.now > job.Deadline {
			g.next = model.Never
		}
		if chance := d.core.Outlook(d.now, job.ID).Chance; chance != nil && (g.stored == nil || math.Abs(*chance-*g.stored) >= leastMove) {
			g.stored = new(*chance)
			d.pending.ChanceSamples = append(d.pending.ChanceSamples, Reading{Job: job.ID, At: d.now, Chance: *chance})
		}
	}
}

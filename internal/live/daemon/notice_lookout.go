package daemon

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

const (
	// A job's outlook is read this many times in the time that it has left, within the bounds below.
	glancesLeft    = 60
	shortestGlance = model.Second / 2
	longestGlance  = 30 * model.Second
	// mostForecasts are made in one round, so that a crowd of jobs cannot hold up the loop.
	mostForecasts = 20

	// How long results that came in the daemon's absence may take to be collected.
	catchUpHere = 3 * model.Second
	catchUpAway = 20 * model.Second
)

// lookout watches the deadlines of jobs that have somebody to warn. A chance
// can sink without any event, so it goes by the clock. With no such job it never wakes.
type lookout struct {
	glances  map[model.JobID]*glance
	next     model.Time // of the next round
	fallback bool       // the default wanted warnings when the jobs were taken on
}

// glance is the next look at one job.
type glance struct {
	job     model.JobID
	at      model.Time
	excused bool // it has been put off for an absence
}

// lookAfter begins to watch a job, or begins again.
func (d *Daemon) lookAfter(job *model.Job, in model.Duration) {
	if job.Deadline == model.Never || job.State.Over() {
		return
	}
	if d.wantsWarnings(d.jobs[job.ID].Notify) {
		at := d.now.Add(in)
		d.lookout.glances[job.ID], d.lookout.next = &glance{job: job.ID, at: at}, min(d.lookout.next, at)
	}
}

func (d *Daemon) wantsWarnings(to spec.Recipient) bool {
	return d.wants(to, spec.NoticeAtRisk) || d.wants(to, spec.NoticeLate)
}

// catchUp returns how long a job that ended unseen may seem to be still running.
func (d *Daemon) catchUp(job *model.Job) model.Duration {
	away := func(a *model.Attempt) bool { return d.setup.sites[a.Site().Name].contact != nil }
	for _, part := range append(job.OpenSteps(), job) {
		if slices.ContainsFunc(part.Attempts, away) {
			return catchUpAway
		}
	}
	return catchUpHere
}

// lookOut makes a round of the jobs whose glance is due.
func (d *Daemon) lookOut() {
	l := &d.lookout
	if fallback := d.wantsWarnings(spec.DefaultRecipient); fallback != l.fallback {
		l.fallback = fallback
		for job := range d.core.Jobs() {
			d.lookAfter(job, d.catchUp(job))
		}
	}
	if d.now < l.next {
		return
	}
	var due []*glance
	for _, g := range l.glances {
		if g.at <= d.now {
			due = append(due, g)
		}
	}
	slices.SortFunc(due, func(a, b *glance) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.job, b.job)) })
	slept, forecasts := d.now.Sub(l.next) >= oversleep, 0
	for _, g := range due {
		switch job := d.core.Job(g.job); {
		case job == nil || job.Deadline == model.Never || job.Ending == model.JobCancelled:
			delete(l.glances, g.job)
		case slept && !g.excused:
			g.at, g.excused = d.now.Add(d.catchUp(job)), true
		case d.now > job.Deadline:
			d.tellOf(job, spec.NoticeLate, d.core.Outlook(d.now, job.ID))
			delete(l.glances, g.job)
		case forecasts < mostForecasts:
			forecasts++
			d.judgeRisk(job, g)
		}
	}
	l.next = model.Never
	for _, g := range l.glances {
		l.next = min(l.next, max(g.at, d.now.Add(shortestGlance)))
	}
}

func (d *Daemon) judgeRisk(job *model.Job, g *glance) {
	// An end at the deadline's last moment is on time, and takes a moment to be heard of.
	g.at, g.excused = job.Deadline.Add(shortestGlance), false
	if outlook := d.core.Outlook(d.now, job.ID); outlook.AtRisk(job.Confidence) {
		d.tellOf(job, spec.NoticeAtRisk, outlook)
	} else {
		g.at = min(g.at, d.now.Add(min(job.Deadline.Sub(d.now)/glancesLeft, longestGlance)))
	}
}

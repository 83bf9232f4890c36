package core

import (
	"cmp"
	"slices"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// A job's chance can sink without any event, so the core checks watched jobs by
// the clock. Forecasts cost time, which is why it watches only the jobs that it
// is asked to. With none of them it never wakes for this.
const (
	// A job is checked this many times in the time that it has left, within the two
	// bounds below. More checks warn sooner, and cost more forecasts.
	checksPerTimeLeft = 60
	shortestCheckGap  = model.Second / 2
	longestCheckGap   = 30 * model.Second

	// mostForecasts are made in one round of checks. More would hold up the caller,
	// and fewer would delay the warnings when many jobs are watched.
	mostForecasts = 20

	// After an absence, results get this long to come in before a job is judged.
	// Less would call a job late that ended in time, and more delays true warnings.
	localGrace  = 3 * model.Second
	remoteGrace = 20 * model.Second
)

// Watch asks for warnings about a job's present deadline: one when the job is
// first found at risk, and one when it is late. Watching it again starts afresh.
type Watch struct{ Job model.JobID }

// Warning says that a watched job is at risk, or else that it is late.
type Warning struct {
	Job     *model.Job
	Late    bool
	Outlook model.Outlook
}

// A watch holds the next check of one job.
type watch struct {
	job       *model.Job
	due       model.Time
	postponed bool // by an absence; a check is postponed only once, so that a caller that keeps falling behind still warns
}

func (in Watch) apply(c *Core) {
	if job := c.jobs[in.Job]; job != nil && job.Deadline != model.Never {
		due := c.env.Now.Add(shortestCheckGap)
		if c.restored[job.ID] {
			delete(c.restored, job.ID)
			due = c.env.Now.Add(grace(job))
		}
		c.watches[job.ID] = &watch{job: job, due: due}
		c.checkAt = min(c.checkAt, due)
	}
}

// checkSoon brings the next check of a watched job forward to now, unless it has been warned of.
func (c *Core) checkSoon(job *model.Job) {
	if w := c.watches[job.ID]; w != nil && w.due < job.Deadline {
		w.due = c.env.Now
		c.checkAt = c.env.Now
	}
}

// postponeMissedChecks gives results time to come in, for the jobs whose check fell into an absence.
func (c *Core) postponeMissedChecks() {
	for _, w := range c.watches {
		if w.due < c.env.Now && !w.postponed {
			w.due = c.env.Now.Add(grace(w.job))
			w.postponed = true
		}
	}
}

// checkWatchedJobs makes a round of the checks that are due, the most overdue first.
func (c *Core) checkWatchedJobs() {
	now := c.env.Now
	if now < c.checkAt {
		return
	}
	var due []*watch
	for _, w := range c.watches {
		if w.due <= now {
			due = append(due, w)
		}
	}
	slices.SortFunc(due, func(a, b *watch) int { return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.job.ID, b.job.ID)) })

	forecasts := 0
	for _, w := range due {
		switch job := w.job; {
		case job.State.Over() || job.Deadline == model.Never || job.Ending == model.JobCancelled:
			delete(c.watches, job.ID)
		case now > job.Deadline:
			c.out.Warnings = append(c.out.Warnings, Warning{Job: job, Late: true, Outlook: c.Outlook(now, job.ID)})
			delete(c.watches, job.ID)
		case forecasts < mostForecasts:
			forecasts++
			c.checkRisk(w)
		}
	}

	c.checkAt = model.Never
	for _, w := range c.watches {
		c.checkAt = min(c.checkAt, max(w.due, now.Add(shortestCheckGap)))
	}
}

// checkRisk warns of a job that is at risk, and sets its next check. After a warning only the deadline is left to check.
func (c *Core) checkRisk(w *watch) {
	job, now := w.job, c.env.Now
	w.postponed = false
	// An end at the deadline's last moment is on time, and takes a moment to be heard of.
	w.due = job.Deadline.Add(shortestCheckGap)
	if outlook := c.Outlook(now, job.ID); outlook.AtRisk {
		c.out.Warnings = append(c.out.Warnings, Warning{Job: job, Outlook: outlook})
	} else {
		w.due = min(w.due, now.Add(min(job.Deadline.Sub(now)/checksPerTimeLeft, longestCheckGap)))
	}
}

// grace returns how long a job that ended during an absence may still seem to be running.
func grace(job *model.Job) model.Duration {
	// Where a removed site lies is no longer known.
	remote := func(a *model.Attempt) bool { return a.Site().Remote || a.Site().State == model.SiteRemoved }
	for _, part := range append(job.OpenSteps(), job) {
		if slices.ContainsFunc(part.Attempts, remote) {
			return remoteGrace
		}
	}
	return localGrace
}

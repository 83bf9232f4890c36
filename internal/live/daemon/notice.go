package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/notice"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// A notice is committed with whatever caused it. The store drops one that it
// has had before, so nothing here needs to remember what was said.

// Letter is a notice with how far its delivery has got.
type Letter = store.Notice

// Letters returns the notices about a job, oldest first.
func (d *Daemon) Letters(ctx context.Context, ref spec.Ref) ([]Letter, error) {
	job, err := query.Find(ctx, d.store, ref)
	if err != nil {
		return nil, err
	}
	letters, err := d.store.Notices(ctx, job.ID)
	if err != nil {
		return nil, err
	}
	return letters, nil
}

// wants reports whether anybody may be at an address to be told of a kind.
func (d *Daemon) wants(to spec.Recipient, kind spec.NoticeKind) bool {
	if to == spec.DefaultRecipient {
		return d.post.fallback.Unknown || slices.Contains(d.post.fallback.Kinds, kind)
	}
	return to != spec.Nobody
}

func (d *Daemon) tell(address notice.Address, occasion model.Time, n notice.Notice) {
	if n.At = d.now; d.wants(address.To, n.Kind) {
		d.pending.Notices.New = append(d.pending.Notices.New, Letter{Notice: n, Address: address, Occasion: occasion})
		d.post.next = d.now
	}
}

func (j *liveJob) address() notice.Address { return notice.Address{To: j.Notify, Dir: j.Dir} }

// tellOf gives notice of a job. A warning comes once for each deadline, and news of an end once for each end.
func (d *Daemon) tellOf(job *model.Job, kind spec.NoticeKind, outlook model.Outlook) {
	live := d.jobs[job.ID]
	subject := &notice.Job{
		ID: job.ID, Name: live.Name, State: job.State, Deadline: job.Deadline, Finished: model.Never, Outlook: outlook, Tasks: job.Counts(),
	}
	if job.State.Over() {
		subject.Finished = job.Finished
	}
	occasion := job.Deadline
	if kind == spec.NoticeDone || kind == spec.NoticeFailed {
		occasion = job.Finished
	}
	d.tell(live.address(), occasion, notice.Notice{Kind: kind, Job: subject})
}

func (d *Daemon) wantsWarnings(to spec.Recipient) bool {
	return d.wants(to, spec.NoticeAtRisk) || d.wants(to, spec.NoticeLate)
}

// watchJobs has the core watch each new or changed job that has somebody to warn.
// When the default recipient begins to want warnings, that goes for all jobs.
func (d *Daemon) watchJobs() {
	var jobs []*model.Job
	for _, e := range d.pending.Events {
		if e.Kind == model.JobAccepted || e.Kind == model.JobChanged || e.Kind == model.JobRestored {
			jobs = append(jobs, e.Job)
		}
	}
	warnsDefault := d.wantsWarnings(spec.DefaultRecipient)
	if warnsDefault && !d.warnsDefault {
		jobs = slices.Collect(d.core.Jobs())
	}
	d.warnsDefault = warnsDefault

	var watches []core.Input
	for _, job := range jobs {
		if job.Deadline != model.Never && !job.State.Over() && d.wantsWarnings(d.jobs[job.ID].Notify) {
			watches = append(watches, core.Watch{Job: job.ID})
		}
	}
	if len(watches) > 0 {
		d.step(watches...)
	}
}

// tellWarnings adds the core's warnings to the coming commit as notices.
func (d *Daemon) tellWarnings(warnings []core.Warning) {
	for _, warning := range warnings {
		kind := spec.NoticeAtRisk
		if warning.Late {
			kind = spec.NoticeLate
		}
		d.tellOf(warning.Job, kind, warning.Outlook)
	}
}

// noteNews adds to the coming commit the notices that its events call for.
func (d *Daemon) noteNews() {
	for _, e := range d.pending.Events {
		if e.Kind == model.JobEnded {
			d.tellEnd(e.Job)
		}
	}
}

// tellEnd says nothing of a cancelled job: a person did that, or a failure that has its own notice.
func (d *Daemon) tellEnd(job *model.Job) {
	// The deadline may have passed while no daemon ran, or a moment ago.
	if job.State == model.JobDropped || job.State != model.JobCancelled && job.State.Over() && job.Finished > job.Deadline {
		d.tellOf(job, spec.NoticeLate, model.NoOutlook())
	}
	switch job.State {
	case model.JobDone:
		d.tellOf(job, spec.NoticeDone, model.NoOutlook())
	case model.JobFailed:
		d.tellOf(job, spec.NoticeFailed, model.NoOutlook())
	default:
	}
}

// tellOfSeries warns that a series has no run booked, and so no job that could warn of its deadline.
func (d *Daemon) tellOfSeries(s *series, address notice.Address) {
	d.tell(address, d.now, notice.Notice{Kind: spec.NoticeAtRisk, Series: &notice.Series{ID: s.ID, Name: s.Name, Trouble: s.Trouble}})
}

// tellOfSite gives notice of a site that needs a person, once until it has been
// reached again. It goes to the default, and to the jobs that could use the site.
func (d *Daemon) tellOfSite(name model.SiteName, trouble error) {
	if trouble == nil {
		d.pending.Notices.Reached = append(d.pending.Notices.Reached, name)
	}
	if !errors.Is(trouble, driver.ErrNeedsPerson) {
		return
	}
	n := notice.Notice{Kind: spec.NoticeSite, Site: &notice.Site{Name: name, Trouble: trouble.Error()}}
	d.tell(notice.Address{}, 0, n)
	spec := &d.setup.specs[slices.IndexFunc(d.setup.specs, func(spec model.SiteSpec) bool { return spec.Name == name })]
	for job := range d.core.Jobs() {
		if live := d.jobs[job.DeadlineOwner().ID]; live.Notify != d.post.fallback.To && !job.IsPipeline() && spec.Suits(&job.JobSpec) {
			d.tell(live.address(), 0, n)
		}
	}
}

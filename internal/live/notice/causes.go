package notice

import (
	"errors"
	"reflect"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/store"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// BeforeCommit adds to the coming commit the notices that its events call for.
func (o *Outbox) BeforeCommit() {
	var changed []*model.Job
	for _, event := range o.deps.Loop.Batch().Events {
		switch event.Kind {
		case model.JobAccepted, model.JobChanged, model.JobRestored:
			changed = append(changed, event.Job)
		default:
		}
	}
	o.watch(changed)
	// Watching steps the core, so the events are read again.
	for _, event := range o.deps.Loop.Batch().Events {
		if event.Kind == model.JobEnded {
			o.jobEnded(event.Job)
		}
	}
}

// watch has the core watch the deadlines of those jobs that have somebody to warn.
// When the default recipient begins to want warnings, all jobs are considered again.
func (o *Outbox) watch(jobs []*model.Job) {
	defaultIsWarned := o.wantsWarnings(spec.DefaultRecipient)
	if defaultIsWarned && !o.defaultWasWarned {
		jobs = slices.Collect(o.deps.Loop.Core().Jobs())
	}
	o.defaultWasWarned = defaultIsWarned

	var watches []core.Input
	for _, job := range jobs {
		if job.Deadline == model.Never || job.State.Over() {
			continue
		}
		if _, address := o.deps.Job(job.ID); o.wantsWarnings(address.To) {
			watches = append(watches, core.Watch{Job: job.ID})
		}
	}
	if len(watches) > 0 {
		o.deps.Loop.Step(watches...)
	}
}

func (o *Outbox) wantsWarnings(to spec.Recipient) bool {
	return o.wants(to, spec.NoticeAtRisk) || o.wants(to, spec.NoticeLate)
}

// Warn adds the core's warnings to the coming commit.
func (o *Outbox) Warn(warnings []core.Warning) {
	for _, warning := range warnings {
		kind := spec.NoticeAtRisk
		if warning.Late {
			kind = spec.NoticeLate
		}
		o.aboutJob(warning.Job, kind, warning.Outlook)
	}
}

// jobEnded says nothing of a cancelled job. A person cancelled it, or a failure did that has its own notice.
func (o *Outbox) jobEnded(job *model.Job) {
	if job.State == model.JobCancelled || !job.State.Over() {
		return
	}
	// The deadline may have passed while no daemon ran, or only a moment ago.
	if job.State == model.JobDropped || job.Finished > job.Deadline {
		o.aboutJob(job, spec.NoticeLate, job.FinalOutlook())
	}
	switch job.State {
	case model.JobDone:
		o.aboutJob(job, spec.NoticeDone, model.NoOutlook())
	case model.JobFailed:
		o.aboutJob(job, spec.NoticeFailed, model.NoOutlook())
	default:
	}
}

// aboutJob adds a notice about a job. A warning is sent once for each deadline, and news of an end once for each end.
func (o *Outbox) aboutJob(job *model.Job, kind spec.NoticeKind, outlook model.Outlook) {
	name, address := o.deps.Job(job.ID)
	if !o.wants(address.To, kind) {
		return
	}
	subject := &store.NoticeJob{
		ID: job.ID, Name: name, State: job.State, Deadline: job.Deadline, Finished: model.Never, Outlook: outlook, Tasks: job.Counts(),
	}
	if job.State.Over() {
		subject.Finished = job.Finished
	}
	occasion := job.Deadline
	if kind == spec.NoticeDone || kind == spec.NoticeFailed {
		occasion = job.Finished
	}
	o.add(address, occasion, store.Notice{Kind: kind, Job: subject})
}

// SeriesUnbooked warns that a series has no run booked, and therefore no job that could warn of its deadline.
func (o *Outbox) SeriesUnbooked(s store.Series, address Address) {
	subject := &store.NoticeSeries{ID: s.ID, Name: s.Name, Trouble: s.Trouble}
	o.add(address, o.deps.Loop.Now(), store.Notice{Kind: spec.NoticeAtRisk, Series: subject})
}

// SiteTried takes in how a try to reach a site went. That a site needs a person is told to the default
// recipient and to the jobs that could use the site, once until the site has been reached again.
func (o *Outbox) SiteTried(site *model.SiteSpec, trouble error) {
	if trouble == nil {
		o.changes().Reached = append(o.changes().Reached, site.Name)
	}
	if !errors.Is(trouble, driver.ErrNeedsPerson) {
		return
	}
	n := store.Notice{Kind: spec.NoticeSite, Site: &store.NoticeSite{Name: site.Name, Trouble: trouble.Error()}}
	o.add(Address{To: spec.DefaultRecipient}, 0, n)
	for job := range o.deps.Loop.Core().Jobs() {
		_, address := o.deps.Job(job.DeadlineOwner().ID)
		if address.To != o.byDefault.To && !job.IsPipeline() && site.Suits(&job.JobSpec) {
			o.add(address, 0, n)
		}
	}
}

// wants reports whether a recipient may want notices of a kind.
func (o *Outbox) wants(to spec.Recipient, kind spec.NoticeKind) bool {
	if to == spec.DefaultRecipient {
		return o.byDefault.Unknown || slices.Contains(o.byDefault.Kinds, kind)
	}
	return to != spec.Nobody
}

// add puts a notice into the coming commit, if it is wanted. The occasion tells it from others of its kind and subject.
func (o *Outbox) add(address Address, occasion model.Time, n store.Notice) {
	if !o.wants(address.To, n.Kind) {
		return
	}
	n.At = o.deps.Loop.Now()
	o.due = n.At
	o.changes().New = append(o.changes().New, store.OutboxEntry{Notice: n, To: address.To, Dir: address.Dir, Occasion: occasion})
}

// SetDefault puts in force whom a valid duly.toml names for the jobs that name nobody. That
// is kept in the store, so that it stays in force if a daemon starts with a broken duly.toml.
func (o *Outbox) SetDefault(to spec.Recipient, kinds []spec.NoticeKind) {
	if to == spec.DefaultRecipient || to == spec.Nobody {
		o.changeDefault(store.Default{})
		return
	}
	o.changeDefault(store.Default{To: to, Kinds: kinds})
}

// SettingsBroken says that duly.toml has an error. If there was no default recipient, the file
// may yet name one. Notices are then stored, and wait until the file is mended.
func (o *Outbox) SettingsBroken() {
	if o.byDefault.To == "" {
		o.changeDefault(store.Default{Unknown: true})
	}
}

func (o *Outbox) changeDefault(to store.Default) {
	if reflect.DeepEqual(to, o.byDefault) {
		return
	}
	o.byDefault = to
	o.due = o.deps.Loop.Now()
	o.changes().Default = &to
}

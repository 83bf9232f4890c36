package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Checkup is a site after a trial.
type Checkup struct {
	Site  query.Site
	Trial Trial
}

// AddSite tries a site out, and only if nothing is wrong puts it into
// sites.toml. patience is how long the test task may wait in a batch queue.
func (d *Daemon) AddSite(ctx context.Context, draft input.SiteDraft, patience time.Duration) (Checkup, error) {
	add := func(name string, file []byte) ([]byte, error) {
		return input.AddSite(name, file, draft, d.config.Engines)
	}
	entry, err := draft.Site(d.config.Engines)
	if err != nil {
		return Checkup{}, badInput(err)
	}
	if _, err := read(ctx, d, func() ([]byte, error) { return d.editedSites(add) }); err != nil {
		return Checkup{}, err
	}
	trial, err := d.try(ctx, entry, patience)
	if err != nil {
		return Checkup{}, err
	}
	if trial.Trouble != "" {
		return Checkup{}, refuse(ErrBadInput, "site %s was not added: %s", entry.Name, trial.Trouble)
	}
	return d.conclude(ctx, entry.Name, trial, func() error {
		if err := d.editSites(add); err != nil {
			return err
		}
		d.step(core.Drain{Site: entry.Name}) // an earlier site of that name may have been drained
		return nil
	})
}

// CheckSite tries a site out. What is wrong with it is in the answer, and is no error.
func (d *Daemon) CheckSite(ctx context.Context, name model.SiteName, patience time.Duration) (Checkup, error) {
	entry, err := read(ctx, d, func() (spec.Site, error) {
		if d.setup.problem != nil {
			return spec.Site{}, d.setup.problem
		}
		_, err := d.siteView(name)
		return d.setup.sites[name].entry, err
	})
	if err != nil {
		return Checkup{}, err
	}
	trial, err := d.try(ctx, entry, patience)
	if err != nil {
		return Checkup{}, err
	}
	return d.conclude(ctx, name, trial, func() error { return nil })
}

// conclude runs decide, and has a site that passed its trial used at once, whatever was wrong with it before.
func (d *Daemon) conclude(ctx context.Context, name model.SiteName, trial Trial, decide func() error) (Checkup, error) {
	return ask(ctx, d,
		func() error {
			if err := decide(); err != nil || trial.Trouble != "" {
				return err
			}
			if s := d.setup.sites[name]; s.contact != nil {
				s.contact.end() // its watch may be in a long pause
				d.watchSites()
				d.hear(s, driver.Contact{Has: trial.Has})
			}
			d.step(core.Passed{Site: name})
			return nil
		},
		func() (Checkup, error) {
			view, err := d.siteView(name)
			return Checkup{view, trial}, err
		})
}

// Vacating is a site that is to be left, and the jobs that stand in the way.
type Vacating struct {
	Site     query.Site
	Running  []model.JobID // have attempts there
	Stranded []model.JobID // have tasks to start that no other site suits
	Busy     bool          // a worker of it is still there
}

// DrainSite keeps new tasks from a site, also after a restart, or lets them come again.
func (d *Daemon) DrainSite(ctx context.Context, name model.SiteName, drained bool) (Vacating, error) {
	return ask(ctx, d,
		func() error {
			_, err := d.siteView(name)
			if err == nil {
				d.step(core.Drain{Site: name, Drained: drained})
			}
			return err
		},
		func() (Vacating, error) { return d.vacating(name) })
}

// leaveWait is how long RemoveSite waits for an idle site's runners to end.
const leaveWait = 5 * time.Second

// RemoveSite takes a site out of sites.toml. Jobs that run there, or can run
// nowhere else, are a conflict unless force is set.
func (d *Daemon) RemoveSite(ctx context.Context, name model.SiteName, force bool) (Vacating, error) {
	remove := func(path string, file []byte) ([]byte, error) {
		return input.RemoveSite(path, file, name, d.config.Engines)
	}
	var left Vacating
	var removed *model.Site
	err := d.act(ctx, func() (err error) {
		if _, err := d.editedSites(remove); err != nil {
			return err
		}
		if left, err = d.vacating(name); err != nil {
			return err
		}
		if !force && len(left.Running)+len(left.Stranded) > 0 {
			return left.conflict()
		}
		removed = d.coreSite(name)
		if err := d.editSites(remove); err != nil {
			return err
		}
		d.step(core.Drain{Site: name, Drained: true}, core.Drain{Site: name}) // takes back its orders, and leaves no mark
		return nil
	})
	if err != nil {
		return Vacating{}, err
	}
	left.Site.State, left.Busy = model.SiteRemoved, true
	if len(left.Running) == 0 {
		ctx, cancel := context.WithTimeout(ctx, leaveWait)
		defer cancel()
		left.Busy = poll(ctx, func() (bool, error) {
			return read(ctx, d, func() (bool, error) { return len(removed.Workers) == 0, nil })
		}) != nil
	}
	return left, nil
}

func (d *Daemon) vacating(name model.SiteName) (v Vacating, err error) {
	if v.Site, err = d.siteView(name); err != nil {
		return v, err
	}
	v.Busy = len(d.coreSite(name).Workers) > 0
	others := slices.DeleteFunc(d.siteViews(), func(s query.Site) bool { return s.Name == name })
	for job := range d.core.Jobs() {
		suits := func(s query.Site) bool { return s.MightSuit(&job.JobSpec) }
		if slices.ContainsFunc(job.Attempts, func(a *model.Attempt) bool { return a.Site().Name == name }) {
			v.Running = append(v.Running, job.ID)
		}
		if job.Ending == "" && job.Waiting() > 0 && suits(v.Site) && !slices.ContainsFunc(others, suits) {
			v.Stranded = append(v.Stranded, job.ID)
		}
	}
	return v, nil
}

func (v Vacating) conflict() error {
	name := v.Site.Name
	lines := []string{fmt.Sprintf("site %s is in use, so it was not removed.", name)}
	if len(v.Stranded) > 0 {
		wait := "`duly wait " + query.JoinIDs(v.Stranded) + "`"
		if v.Site.Record.Drained {
			wait = fmt.Sprintf("`duly site resume %s` and %s", name, wait)
		}
		lines = append(lines, fmt.Sprintf("  Some jobs can run nowhere else. Let them end with %s, or stop them with `duly cancel %s`.", wait, query.JoinIDs(v.Stranded)))
	}
	// Advice to drain is not for the stranded jobs, which would then never end.
	if movable := slices.DeleteFunc(slices.Clone(v.Running), func(id model.JobID) bool { return slices.Contains(v.Stranded, id) }); len(movable) > 0 {
		lines = append(lines, fmt.Sprintf("  Tasks run there. Use `duly site drain %s` and wait until `duly site ls` shows it drained, or stop them with `duly cancel %s`.", name, query.JoinIDs(movable)))
	}
	lines = append(lines, fmt.Sprintf("  `duly site rm %s --force` removes it anyway: running tasks go on, and jobs wait until a site suits them.", name))
	return refuse(ErrConflict, "%s", strings.Join(lines, "\n"))
}

func (d *Daemon) coreSite(name model.SiteName) *model.Site {
	sites := d.core.Sites()
	return sites[slices.IndexFunc(sites, func(s *model.Site) bool { return s.Name == name })]
}

// siteView returns one of the sites in force.
func (d *Daemon) siteView(name model.SiteName) (query.Site, error) {
	var names []string
	for _, view := range d.siteViews() {
		if view.Name == name {
			return view, nil
		}
		names = append(names, string(view.Name))
	}
	if d.setup.problem != nil {
		return query.Site{}, d.setup.problem
	}
	return query.Site{}, refusal.NotFound("%w", input.UnknownSite(string(name), names))
}

package sites

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// runnerExitWait is how long Remove waits for an idle site's runners to end. A longer
// wait makes it rarer that the site is reported as busy, but holds up the command.
const runnerExitWait = 5 * time.Second

// Dependents is a site with the jobs that depend on it.
type Dependents struct {
	Site     query.Site
	Running  []model.JobID // have attempts there
	Stranded []model.JobID // have tasks to start that no other site suits
	Busy     bool          // is true while the site has a worker
}

// Drain keeps new tasks from a site, or lets them come again. That holds across restarts.
func (m *Manager) Drain(ctx context.Context, name model.SiteName, drained bool) (Dependents, error) {
	var site *model.Site
	return loop.Change(ctx, m.deps.Loop, loop.Shared,
		func() (err error) {
			site, err = m.Find(name)
			if err != nil {
				return err
			}
			m.deps.Loop.Step(core.Drain{Site: name, Drained: drained})
			return nil
		},
		func() (Dependents, error) { return m.dependents(site), nil })
}

// Remove takes a site out of sites.toml. Jobs that run there, or can run
// nowhere else, are a conflict unless force is set.
func (m *Manager) Remove(ctx context.Context, name model.SiteName, force bool) (Dependents, error) {
	remove := func(path string, text []byte) ([]byte, error) {
		return config.RemoveSite(path, text, name, m.deps.Engines)
	}
	var site *model.Site
	var left Dependents
	err := m.deps.Loop.Do(ctx, loop.Request{Decide: func() (err error) {
		if _, err := m.preview(remove); err != nil {
			return err
		}
		site, err = m.Find(name)
		if err != nil {
			return err
		}
		left = m.dependents(site)
		if !force && len(left.Running)+len(left.Stranded) > 0 {
			return left.conflict()
		}
		if err := m.apply(remove); err != nil {
			return err
		}
		// Draining withdraws the attempts that have not started. It is undone at once, so that the site's record keeps no trace.
		m.deps.Loop.Step(core.Drain{Site: name, Drained: true}, core.Drain{Site: name, Drained: false})
		return nil
	}})
	if err != nil {
		return Dependents{}, err
	}
	left.Site.State = model.SiteRemoved
	left.Busy = len(left.Running) > 0 || !m.awaitNoWorkers(ctx, site)
	return left, nil
}

// awaitNoWorkers reports whether a site's workers were gone within runnerExitWait.
func (m *Manager) awaitNoWorkers(ctx context.Context, site *model.Site) bool {
	ctx, cancel := context.WithTimeout(ctx, runnerExitWait)
	defer cancel()
	err := backoff.Poll(ctx, func() (bool, error) {
		return loop.Read(ctx, m.deps.Loop, func() (bool, error) { return len(site.Workers) == 0, nil })
	})
	return err == nil
}

func (m *Manager) dependents(site *model.Site) Dependents {
	found := Dependents{Site: m.view(site), Busy: len(site.Workers) > 0}
	others := slices.DeleteFunc(m.Views(), func(s query.Site) bool { return s.Name == site.Name })
	for job := range m.deps.Loop.Core().Jobs() {
		if slices.ContainsFunc(job.Attempts, func(a *model.Attempt) bool { return a.Site().Name == site.Name }) {
			found.Running = append(found.Running, job.ID)
		}
		suits := func(s query.Site) bool { return s.MightSuit(&job.JobSpec) }
		if job.Ending == "" && job.Waiting() > 0 && suits(found.Site) && !slices.ContainsFunc(others, suits) {
			found.Stranded = append(found.Stranded, job.ID)
		}
	}
	return found
}

// conflict says why the site was not removed, and what the user can do.
func (d Dependents) conflict() error {
	name := d.Site.Name
	lines := []string{fmt.Sprintf("site %s is in use, so it was not removed.", name)}
	if len(d.Stranded) > 0 {
		wait := "`duly wait " + query.JoinIDs(d.Stranded) + "`"
		if d.Site.Record.Drained {
			wait = fmt.Sprintf("`duly site resume %s` and %s", name, wait)
		}
		lines = append(lines, fmt.Sprintf("  Some jobs can run nowhere else. Let them end with %s, or stop them with `duly cancel %s`.", wait, query.JoinIDs(d.Stranded)))
	}
	// The advice to drain is not for the stranded jobs, which would then never end.
	movable := slices.DeleteFunc(slices.Clone(d.Running), func(id model.JobID) bool { return slices.Contains(d.Stranded, id) })
	if len(movable) > 0 {
		lines = append(lines, fmt.Sprintf("  Tasks run there. Use `duly site drain %s` and wait until `duly site ls` shows it drained, or stop them with `duly cancel %s`.", name, query.JoinIDs(movable)))
	}
	lines = append(lines, fmt.Sprintf("  `duly site rm %s --force` removes it anyway: running tasks go on, and jobs wait until a site suits them.", name))
	return refusal.Conflict("%s", strings.Join(lines, "\n"))
}

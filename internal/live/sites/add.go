package sites

import (
	"context"
	"time"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Checked is a site after a trial.
type Checked struct {
	Site  query.Site
	Trial Trial
}

// Add runs a trial of a site, and puts it into sites.toml only if nothing is
// wrong. The test task may wait in a batch queue for queueWait.
func (m *Manager) Add(ctx context.Context, draft config.SiteDraft, queueWait time.Duration) (Checked, error) {
	add := func(path string, text []byte) ([]byte, error) {
		return config.AddSite(path, text, draft, m.deps.Engines)
	}
	entry, err := draft.Site(m.deps.Engines)
	if err != nil {
		return Checked{}, refusal.BadInput("%w", err)
	}
	_, err = loop.Read(ctx, m.deps.Loop, func() ([]byte, error) { return m.preview(add) })
	if err != nil {
		return Checked{}, err
	}
	trial, err := m.runTrial(ctx, entry, queueWait)
	if err != nil {
		return Checked{}, err
	}
	if trial.Trouble != "" {
		return Checked{}, refusal.BadInput("site %s was not added: %s", entry.Name, trial.Trouble)
	}
	return loop.Change(ctx, m.deps.Loop, loop.Shared,
		func() error {
			if err := m.apply(add); err != nil {
				return err
			}
			m.deps.Loop.Step(core.Drain{Site: entry.Name, Drained: false}) // An earlier site of that name may have been drained.
			m.recordPass(entry.Name, trial)
			return nil
		},
		func() (Checked, error) { return m.checked(entry.Name, trial) })
}

// Check runs a trial of a site in force. What is wrong with the site is in the answer, and is not an error.
func (m *Manager) Check(ctx context.Context, name model.SiteName, queueWait time.Duration) (Checked, error) {
	entry, err := loop.Read(ctx, m.deps.Loop, func() (spec.Site, error) {
		if m.problem != nil {
			return spec.Site{}, m.problem
		}
		_, err := m.Find(name)
		return m.opened[name].Entry, err
	})
	if err != nil {
		return Checked{}, err
	}
	trial, err := m.runTrial(ctx, entry, queueWait)
	if err != nil {
		return Checked{}, err
	}
	return loop.Change(ctx, m.deps.Loop, loop.Shared,
		func() error {
			if trial.Trouble == "" {
				m.recordPass(name, trial)
			}
			return nil
		},
		func() (Checked, error) { return m.checked(name, trial) })
}

// recordPass has a site that passed its trial used at once, whatever was wrong with it before.
func (m *Manager) recordPass(name model.SiteName, trial Trial) {
	if site := m.opened[name]; site.distant() {
		// The watch is restarted, since it may be in a long pause between tries.
		site.contact.stopWatching()
		m.watchSitesInForce()
		m.recordContact(site, driver.Reachability{Supply: trial.Has})
	}
	m.deps.Loop.Step(core.Passed{Site: name})
}

func (m *Manager) checked(name model.SiteName, trial Trial) (Checked, error) {
	site, err := m.Find(name)
	if err != nil {
		return Checked{}, err
	}
	return Checked{m.view(site), trial}, nil
}

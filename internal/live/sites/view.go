package sites

import (
	"cmp"
	"context"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// List returns the sites. While the configuration is broken it fails, rather
// than show what the file no longer says.
func (m *Manager) List(ctx context.Context) ([]query.Site, error) {
	return WhenConnected(ctx, func() ([]query.Site, error) {
		return loop.Read(ctx, m.deps.Loop, func() ([]query.Site, error) {
			if err := cmp.Or(m.problem, m.Connecting(nil)); err != nil {
				return nil, err
			}
			return m.Views(), nil
		})
	})
}

// Views returns the sites that the core has.
func (m *Manager) Views() []query.Site {
	var views []query.Site
	for _, site := range m.deps.Loop.Core().Sites() {
		views = append(views, m.view(site))
	}
	return views
}

// Find returns the core's site with a name, or a refusal that lists the names.
func (m *Manager) Find(name model.SiteName) (*model.Site, error) {
	var names []string
	for _, site := range m.deps.Loop.Core().Sites() {
		if site.Name == name {
			return site, nil
		}
		names = append(names, string(site.Name))
	}
	if m.problem != nil {
		return nil, m.problem
	}
	return nil, refusal.NotFound("%w", config.UnknownSite(string(name), names))
}

func (m *Manager) view(s *model.Site) query.Site {
	site := m.opened[s.Name]
	view := query.ViewSite(m.deps.Loop.Core(), s, site.Entry, m.waitReason(site), m.deps.Loop.Now())
	view.CheckMayHelp = view.CheckMayHelp || site.contact.trouble() != nil
	return view
}

// waitReason returns the most basic reason why a site's workers cannot start or be reached, or "".
func (m *Manager) waitReason(site Opened) string {
	if trouble := site.contact.trouble(); trouble != nil {
		return trouble.Error()
	}
	var queued string
	if explainer, ok := site.Driver.(driver.WaitExplainer); ok {
		queued = explainer.WaitReason()
	}
	return cmp.Or(queued, m.deps.Link.WaitReason(site.Entry.Name))
}

// ReachableDriver returns a site's driver, or a refusal that says why files cannot be fetched from it.
func (m *Manager) ReachableDriver(name model.SiteName) (driver.Driver, error) {
	site, known := m.opened[name]
	if !known {
		return nil, refusal.Conflict("its files are at site %s, which is no longer in sites.toml; add it again", name)
	}
	if err := site.Unreachable(); err != nil {
		return nil, refusal.Conflict("its files are at site %s, which is out of reach: %v", name, err)
	}
	return site.Driver, nil
}

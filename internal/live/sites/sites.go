// Package sites holds the configuration in force and the sites that it names.
// It opens their drivers, keeps in touch with the distant ones, and serves the
// requests to list, add, check, drain and remove a site.
//
// A method that takes a context sends a request to the daemon's loop, and may be
// called from any other goroutine. Unless it says otherwise, a method without
// a context may be called only on the loop.
package sites

import (
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/loop"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Deps is what a Manager needs.
type Deps struct {
	Loop       loop.Loop
	Stopped    <-chan struct{} // is closed when the loop has stopped
	Home       home.Home
	Engines    spec.Engines
	OpenDriver driver.Opener
	Link       Link
	Notifier   Notifier
	Log        *slog.Logger
}

// Link is the part of link.Link that deals with whole sites.
type Link interface {
	SetDriver(model.SiteName, driver.Driver, spec.Traits)
	SetHeartbeat(model.SiteName, model.Duration)
	WaitReason(model.SiteName) string
}

// Notifier is the part of notice.Outbox that follows duly.toml and the sites.
type Notifier interface {
	SetDefault(to spec.Recipient, kinds []spec.NoticeKind)
	SettingsBroken()
	SiteTried(site *model.SiteSpec, trouble error)
}

// Manager owns the configuration in force, which is the last sites.toml and duly.toml
// that were valid at the same time. Until there has been such a pair, there are no sites.
type Manager struct {
	deps     Deps
	settings atomic.Pointer[config.Settings]
	specs    []model.SiteSpec
	opened   map[model.SiteName]Opened // includes removed sites, whose workers may still run

	files   *configFiles // as they were last read; nil before the first Reload
	problem error
}

// New returns a Manager with no sites. Reload puts the configuration files in force.
func New(deps Deps) *Manager {
	m := &Manager{deps: deps, opened: map[model.SiteName]Opened{}}
	m.settings.Store(&config.Settings{Policy: catalog.Default})
	return m
}

// Restore opens the sites of the workers that an earlier daemon left running, so that
// those are reached the way they were started, whatever sites.toml says now. It
// also releases the workers of that daemon's unfinished trials.
func (m *Manager) Restore(entries []spec.Site) error {
	for _, entry := range entries {
		site, err := m.open(entry)
		if err != nil {
			return fmt.Errorf("reach the workers that were left running: %w", err)
		}
		m.use(site)
	}
	m.releaseOldTrials()
	return nil
}

// Close stops watching the distant sites. It is called after the loop has stopped.
func (m *Manager) Close() {
	for _, site := range m.opened {
		site.contact.stopWatching()
	}
}

// Opened is an entry of sites.toml with the driver that was opened for it.
type Opened struct {
	Entry   spec.Site
	Driver  driver.Driver
	contact *contact // is nil unless the site is distant
}

// Get returns a site that is or was in force. For any other name, its Driver is nil.
func (m *Manager) Get(name model.SiteName) Opened { return m.opened[name] }

// Specs returns the sites in force as the core sees them, in the order of sites.toml.
func (m *Manager) Specs() []model.SiteSpec { return m.specs }

// Speeds returns the speed that sites.toml gives, or last gave, to each site.
func (m *Manager) Speeds() map[model.SiteName]float64 {
	speeds := map[model.SiteName]float64{}
	for name, site := range m.opened {
		speeds[name] = site.Entry.Speed
	}
	return speeds
}

// specInForce returns nil for a site that is not in force.
func (m *Manager) specInForce(name model.SiteName) *model.SiteSpec {
	for i := range m.specs {
		if m.specs[i].Name == name {
			return &m.specs[i]
		}
	}
	return nil
}

// open makes a site's driver. It may be called from any goroutine.
func (m *Manager) open(entry spec.Site) (Opened, error) {
	engine, _ := m.deps.Engines.Find(entry.Kind)
	entry.Traits = engine.Traits // An entry that comes from the store has none.
	opened, err := m.deps.OpenDriver(entry)
	if err != nil {
		return Opened{}, fmt.Errorf("site %s: %w", entry.Name, err)
	}
	site := Opened{Entry: entry, Driver: opened}
	if _, distant := opened.(driver.Watcher); distant {
		site.contact = m.newContact(entry.Name)
	}
	return site, nil
}

// use puts a site in the place of any earlier one with its name.
func (m *Manager) use(site Opened) {
	name := site.Entry.Name
	m.opened[name].contact.stopWatching()
	m.opened[name] = site
	m.deps.Link.SetDriver(name, site.Driver, site.Entry.Traits)
	m.deps.Link.SetHeartbeat(name, site.Entry.Heartbeat)
}

// specWith returns the core's view of the site, given what its driver has found there.
func (s Opened) specWith(found model.Supply) model.SiteSpec {
	complete := s.Entry.Complete(found)
	complete.Remote = s.distant()
	complete.CopiesFiles = !s.Entry.Shared
	if s.Entry.Shared {
		complete.Bandwidth = 0 // Nothing is copied to a site that shares this machine's files.
	}
	return complete
}

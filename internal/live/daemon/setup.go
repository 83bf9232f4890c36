package daemon

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"time"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/spec"
)

// capacityTimeout bounds how long a site may hold up the loop to say what it has.
const capacityTimeout = 10 * time.Second

// setup is the configuration in force: the last sites.toml and duly.toml that
// were both sound. Until there have been such, there are no sites.
type setup struct {
	settings input.Settings
	specs    []model.SiteSpec
	sites    map[model.SiteName]site // also those that have been removed since

	files   [2]fileState // as last read
	problem error        // why those are not in force; nil if they are
}

func newSetup() setup {
	return setup{settings: input.Settings{Policy: catalog.Default}, sites: map[model.SiteName]site{}}
}

// site is an entry of sites.toml with the driver that was opened for it.
type site struct {
	entry   spec.Site
	driver  driver.Driver
	contact *contact // nil unless the site is distant
}

// fileState tells whether a file has changed. Its time of change would not:
// two saves may fall within one tick of the file system's clock.
type fileState struct {
	text     string
	readable bool
}

func (d *Daemon) configFiles() (files [2]fileState) {
	for i, path := range []string{d.config.Home.Sites(), d.config.Home.Settings()} {
		files[i] = readState(path)
	}
	return files
}

func readState(path string) fileState {
	file, err := os.Open(path)
	if err != nil {
		return fileState{}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 4*input.MaxConfigFile)) // past any that is accepted, also as UTF-16
	return fileState{string(text), err == nil}
}

// followConfig brings the core in line with the configuration files.
func (d *Daemon) followConfig() {
	if d.setup.problem == nil && d.configFiles() == d.setup.files {
		return
	}
	before := d.setup.settings.Policy
	switch d.reloadConfig(); {
	case d.setup.problem != nil:
	case d.setup.settings.Policy == before:
		d.step(d.siteInputs()...)
	default:
		d.failure = d.renewCore()
	}
}

// renewCore is a restart in small, for a new policy or a clock that was set back.
func (d *Daemon) renewCore() error {
	if err := d.commit(); err != nil {
		return err
	}
	snapshot, err := d.store.Load(context.Background())
	if err != nil {
		return err
	}
	return d.rebuild(snapshot)
}

// reloadConfig puts both files in force, or neither. Only whom to notify is taken
// from a sound duly.toml regardless, so that a broken sites.toml silences nothing.
func (d *Daemon) reloadConfig() {
	files := d.configFiles()
	err := d.loadConfig()
	if err != nil && files != d.setup.files {
		d.config.Log.Warn("the configuration is not in force", "error", err)
	}
	d.setup.files, d.setup.problem = files, err
}

func (d *Daemon) loadConfig() error {
	var policies []string
	for _, entry := range catalog.All() {
		policies = append(policies, entry.Name)
	}
	settings, err := input.LoadSettings(d.config.Home.Settings(), policies)
	if err != nil {
		d.doubtDefault()
		return badInput(err)
	}
	d.takeDefault(settings)
	entries, err := input.LoadSites(d.config.Home.Sites(), d.config.Engines)
	if err != nil {
		return badInput(err)
	}
	var changed []site
	specs := make([]model.SiteSpec, len(entries))
	for i, entry := range entries {
		s := d.setup.sites[entry.Name]
		if !reflect.DeepEqual(s.entry, entry) {
			if s, err = d.openSite(entry); err != nil {
				return refuse(ErrBadInput, "%s: %w", d.config.Home.Sites(), err)
			}
			changed = append(changed, s)
		}
		if specs[i], err = s.spec(); err != nil {
			return err
		}
	}

	d.setup.settings, d.setup.specs = settings, specs
	d.listen.Store(&settings.Listen)
	for _, s := range changed {
		d.useSite(s)
		d.pending.Sites = append(d.pending.Sites, s.entry)
	}
	d.watchSites()
	return nil
}

func (d *Daemon) openSite(entry spec.Site) (site, error) {
	engine, _ := d.config.Engines.Find(entry.Kind)
	entry.Traits = engine.Traits // An entry that comes from the store has none.
	opened, err := d.config.OpenDriver(entry)
	if err != nil {
		return site{}, fmt.Errorf("site %s: %w", entry.Name, err)
	}
	s := site{entry: entry, driver: opened}
	if _, distant := opened.(driver.Distant); distant {
		s.contact = d.newContact(entry.Name)
	}
	return s, nil
}

func (d *Daemon) useSite(s site) {
	d.setup.sites[s.entry.Name].contact.end()
	d.setup.sites[s.entry.Name] = s
	d.link.SetDriver(s.entry.Name, s.driver)
	d.link.SetHeartbeat(s.entry.Name, s.entry.Heartbeat)
}

// spec completes the site's entry with what its driver finds out.
func (s site) spec() (model.SiteSpec, error) {
	if s.contact != nil {
		return s.complete(s.contact.Has), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), capacityTimeout)
	defer cancel()
	found, err := s.driver.Capacity(ctx)
	if err != nil {
		return model.SiteSpec{}, fmt.Errorf("find out what site %s has: %w", s.entry.Name, err)
	}
	return s.complete(found), nil
}

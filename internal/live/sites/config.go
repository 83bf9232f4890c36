package sites

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"time"

	"github.com/adrg/xdg"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/live/home"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// capacityTimeout bounds how long a site that is not distant may hold up the loop to
// say what it has. With less, a busy machine would make its configuration look broken.
const capacityTimeout = 10 * time.Second

// Settings returns the duly.toml in force. It may be called from any goroutine.
func (m *Manager) Settings() config.Settings { return *m.settings.Load() }

// Confidence returns the confidence of a job that gives none.
func (m *Manager) Confidence() float64 { return m.Settings().Confidence }

// Problem returns why the configuration files are not in force, or nil if they are.
func (m *Manager) Problem() error { return m.problem }

// Listen says where the settings want the API served, with absolute paths. It
// may be called from any goroutine.
func (m *Manager) Listen() config.Listen {
	listen := m.Settings().Listen
	if listen.Cert != "" {
		listen.Cert = home.Resolve(listen.Cert, xdg.Home, m.deps.Home.Config)
		listen.Key = home.Resolve(listen.Key, xdg.Home, m.deps.Home.Config)
	}
	return listen
}

// configFiles holds the files' contents, to tell whether they have changed. Their
// modification times would not do, as two saves may fall within one tick of the file system's clock.
type configFiles struct{ sites, settings fileContent }

type fileContent struct {
	text     string
	readable bool
}

func readContent(path string) fileContent {
	file, err := os.Open(path)
	if err != nil {
		return fileContent{}
	}
	defer file.Close()
	// The limit lies beyond any file that is accepted, even one in UTF-16.
	text, err := io.ReadAll(io.LimitReader(file, 4*config.MaxConfigFile))
	return fileContent{string(text), err == nil}
}

// Reload puts both configuration files in force, or neither. If it reports a
// change, the caller must give the core the new CoreInputs.
func (m *Manager) Reload() (changed bool) {
	files := configFiles{readContent(m.deps.Home.Sites()), readContent(m.deps.Home.Settings())}
	edited := m.files == nil || *m.files != files
	if !edited && m.problem == nil {
		return false
	}
	m.files = &files
	m.problem = m.load()
	if edited && m.problem != nil {
		m.deps.Log.Warn("the configuration is not in force", "error", m.problem)
	}
	return m.problem == nil
}

func (m *Manager) load() error {
	var policies []string
	for _, entry := range catalog.All() {
		policies = append(policies, entry.Name)
	}
	settings, err := config.LoadSettings(m.deps.Home.Settings(), policies)
	if err != nil {
		m.deps.Notifier.SettingsBroken()
		return refusal.BadInput("%w", err)
	}
	// Whom to notify takes effect at once, so that a broken sites.toml silences no notice.
	m.deps.Notifier.SetDefault(settings.Notify, settings.NotifyOn)

	entries, err := config.LoadSites(m.deps.Home.Sites(), m.deps.Engines)
	if err != nil {
		return refusal.BadInput("%w", err)
	}
	var changed []Opened
	specs := make([]model.SiteSpec, len(entries))
	for i, entry := range entries {
		site := m.opened[entry.Name]
		if !reflect.DeepEqual(site.Entry, entry) {
			site, err = m.open(entry)
			if err != nil {
				return refusal.BadInput("%s: %w", m.deps.Home.Sites(), err)
			}
			changed = append(changed, site)
		}
		found, err := site.capacity()
		if err != nil {
			return fmt.Errorf("find out what site %s has: %w", entry.Name, err)
		}
		specs[i] = site.specWith(found)
	}

	m.settings.Store(&settings)
	m.specs = specs
	batch := m.deps.Loop.Batch()
	for _, site := range changed {
		m.use(site)
		batch.Sites = append(batch.Sites, site.Entry)
	}
	m.watchSitesInForce()
	return nil
}

// capacity never waits for a distant site, but returns what that last said.
func (s Opened) capacity() (model.Supply, error) {
	if s.contact != nil {
		return s.contact.Supply, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), capacityTimeout)
	defer cancel()
	return s.Driver.Capacity(ctx)
}

// edit makes a new text of sites.toml from the present one. The path is for its errors.
type edit func(path string, text []byte) ([]byte, error)

// preview returns sites.toml as an edit would leave it, and changes nothing.
func (m *Manager) preview(change edit) ([]byte, error) {
	if m.problem != nil {
		return nil, m.problem
	}
	path := m.deps.Home.Sites()
	text, err := os.ReadFile(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		text, err = change(path, text)
	}
	if err != nil {
		return nil, refusal.BadInput("%w", err)
	}
	return text, nil
}

// apply changes sites.toml, and puts the result in force.
func (m *Manager) apply(change edit) error {
	text, err := m.preview(change)
	if err != nil {
		return err
	}
	path := m.deps.Home.Sites()
	if err := durable.Replace(path, text); err != nil {
		return refusal.BadInput("cannot change %s: %w", path, err)
	}
	m.Reload()
	if m.problem != nil {
		// The file has changed, so this error must not match a refusal.
		return fmt.Errorf("%s was changed, but is not in force: %s", path, m.problem.Error())
	}
	m.deps.Loop.Step(m.CoreInputs()...)
	return nil
}

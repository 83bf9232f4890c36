package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// How long after a distant site is opened requests still wait for its first answer.
const (
	briefWait = 2 * time.Second  // any request that it might bear on
	longWait  = 20 * time.Second // a job that depends on it
)

var errConnecting = errors.New("duly is still connecting")

// contact is what the daemon knows of a distant site, which it never waits for.
type contact struct {
	driver.Contact // Has is the last that was found, if need be by an earlier daemon

	opened time.Time
	met    chan struct{} // closed after the first try
	stop   context.CancelFunc
}

func (d *Daemon) newContact(name model.SiteName) *contact {
	c := &contact{opened: time.Now(), met: make(chan struct{})}
	c.Trouble = errConnecting
	if text, err := os.ReadFile(d.capacityFile(name)); err == nil {
		_ = json.Unmarshal(text, &c.Has) // it is only a guess until the site answers
	}
	return c
}

func (d *Daemon) capacityFile(name model.SiteName) string {
	return filepath.Join(d.config.Home.State, "capacity", string(name)+".json")
}

// watchSites keeps in touch with the distant sites that are in force, and no others.
func (d *Daemon) watchSites() {
	for name, s := range d.setup.sites {
		c := s.contact
		switch wanted := slices.ContainsFunc(d.setup.specs, func(spec model.SiteSpec) bool { return spec.Name == name }); {
		case c == nil:
		case !wanted:
			c.end()
		case c.stop == nil:
			ctx, stop := context.WithCancel(context.Background())
			c.stop = stop
			go d.watchSite(ctx, s)
		}
	}
}

func (c *contact) end() {
	if c != nil && c.stop != nil {
		c.stop()
		c.stop = nil
	}
}

func (d *Daemon) watchSite(ctx context.Context, s site) {
	var last string
	s.driver.(driver.Distant).Watch(ctx, func(news driver.Contact) {
		if text := fmt.Sprint(news); text != last {
			last = text
			// It fails only if the daemon is stopping.
			_ = d.act(ctx, func() error { d.hear(s, news); return nil })
		}
	})
}

// hear takes in how a try to reach a site went.
func (d *Daemon) hear(s site, news driver.Contact) {
	c, name := s.contact, s.entry.Name
	at := slices.IndexFunc(d.setup.specs, func(spec model.SiteSpec) bool { return spec.Name == name })
	if at < 0 || d.setup.sites[name].contact != c {
		return
	}
	if errors.Is(c.Trouble, errConnecting) {
		close(c.met)
	}
	d.tellOfSite(name, news.Trouble)
	if c.Trouble = news.Trouble; c.Trouble != nil {
		d.config.Log.Warn("cannot use a site", "site", name, "error", c.Trouble)
		d.step(core.Unreachable{Site: name}, d.offline())
		return
	}
	if c.Has != news.Has {
		c.Has = news.Has
		d.keepCapacity(name, c.Has)
		d.setup.specs[at] = s.complete(c.Has)
		d.step(d.siteInputs()...)
	}
	d.step(core.Reachable{Site: name}, d.offline())
}

func (d *Daemon) keepCapacity(name model.SiteName, has model.Supply) {
	path := d.capacityFile(name)
	text, err := json.Marshal(has)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
		d.config.Log.Warn("cannot note what a site has", "site", name, "error", err)
	}
}

// siteInputs tells the core which sites there are, and which of them are out of reach.
func (d *Daemon) siteInputs() []core.Input {
	inputs := []core.Input{core.SetSites{Sites: d.setup.specs}, d.offline()}
	for _, spec := range d.setup.specs {
		if d.setup.sites[spec.Name].trouble() != "" {
			inputs = append(inputs, core.Unreachable{Site: spec.Name})
		}
	}
	return inputs
}

// offline lists all hosts if none can be reached and a driver finds that this machine has no network.
func (d *Daemon) offline() core.Offline {
	var hosts []model.SiteName
	noNetwork := false
	for _, spec := range d.setup.specs {
		s := d.setup.sites[spec.Name]
		if s.entry.Host == "" {
			continue
		}
		if s.trouble() == "" {
			return core.Offline{}
		}
		hosts = append(hosts, spec.Name)
		noNetwork = noNetwork || errors.Is(s.contact.Trouble, driver.ErrOffline)
	}
	if !noNetwork {
		return core.Offline{}
	}
	return core.Offline{Sites: hosts}
}

// trouble says why a site is out of touch, or nothing.
func (s site) trouble() string {
	if s.contact == nil || s.contact.Trouble == nil {
		return ""
	}
	return s.contact.Trouble.Error()
}

// tooEarly puts a request off until a site has answered, or for some time.
type tooEarly struct {
	met   <-chan struct{}
	limit time.Duration
}

func (tooEarly) Error() string { return errConnecting.Error() }

// unmet returns tooEarly if a site that was opened lately has yet to answer.
// A job, if there is one, waits longer for a site that it may depend on.
func (d *Daemon) unmet(job *model.JobSpec) error {
	for _, spec := range d.setup.specs {
		c := d.setup.sites[spec.Name].contact
		if c == nil || !errors.Is(c.Trouble, errConnecting) {
			continue
		}
		wait := briefWait
		switch {
		case job == nil:
		case len(job.Sites) > 0 && !slices.Contains(job.Sites, spec.Name):
			continue
		case len(job.Sites) > 0 || d.core.Check(job) != nil:
			wait = longWait
		}
		if left := wait - time.Since(c.opened); left > 0 {
			return tooEarly{c.met, left}
		}
	}
	return nil
}

// patiently repeats a request that came too early. The loop goes on meanwhile.
func patiently[T any](ctx context.Context, request func() (T, error)) (T, error) {
	for {
		result, err := request()
		early, again := errors.AsType[tooEarly](err)
		if !again {
			return result, err
		}
		select {
		case <-early.met:
		case <-time.After(early.limit):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// unknownSites explains a refusal by the sites that have never said what they have.
func (d *Daemon) unknownSites(job *model.JobSpec) (err error) {
	for _, spec := range d.setup.specs {
		c := d.setup.sites[spec.Name].contact
		if c != nil && c.Has.CPUs == 0 && (len(job.Sites) == 0 || slices.Contains(job.Sites, spec.Name)) {
			err = errors.Join(err, fmt.Errorf("site %s has never said what it has: %w", spec.Name, c.Trouble))
		}
	}
	return err
}

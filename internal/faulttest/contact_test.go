package faulttest

import (
	"context"
	"errors"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	heartbeat  = 5 * model.Second
	mostMisses = 3
)

var errCut = errors.New("no route to the site")

// contact is what one daemon knows of a site as a whole: whether it answers.
type contact struct {
	*site
	link   *link
	misses int
	news   chan driver.Reachability // for the watch on a distant site
}

func (l *link) contact(name model.SiteName) *contact {
	if i := slices.IndexFunc(l.contacts, func(c *contact) bool { return c.name == name }); i >= 0 {
		return l.contacts[i]
	}
	s := l.sites[slices.IndexFunc(l.sites, func(s *site) bool { return s.name == name })]
	c := &contact{site: s, link: l, news: make(chan driver.Reachability)}
	l.contacts = append(l.contacts, c)
	return c
}

// beat looks for a heartbeat, now and for as long as the daemon lives.
func (c *contact) beat() {
	if c.link.dead {
		return
	}
	c.after(heartbeat, c.beat)
	if c.link.frozen != nil {
		return
	}
	awaited := slices.ContainsFunc(c.link.lines, func(l *line) bool {
		return l.contact == c && (l.wasUp || l.inherited) && !l.gone && !l.released
	})
	news := driver.Reachability{Supply: c.supply()}
	if c.cut > 0 {
		news = driver.Reachability{Err: errCut}
	}
	switch {
	case awaited && c.cut == 0:
		c.answers()
	case awaited:
		c.misses++
		if c.misses >= mostMisses {
			c.link.deliver(core.SiteSeen{Site: c.name, State: model.SiteSilent})
		}
	}
	if c.distant {
		c.news <- news
	}
}

func (c *contact) answers() {
	if c.misses >= mostMisses {
		c.link.deliver(core.SiteSeen{Site: c.name, State: model.SiteUp})
	}
	c.misses = 0
}

func (c *contact) supply() model.Supply {
	return model.Supply{Resources: model.Resources{CPUs: c.cpus}}
}

func (c *contact) driver() driver.Driver {
	if c.distant {
		return distantDriver{nearDriver{contact: c}}
	}
	return nearDriver{contact: c}
}

// nearDriver is the part of a driver that the daemon calls itself. The rest is the link's.
type nearDriver struct {
	driver.Driver
	contact *contact
}

func (d nearDriver) Capacity(context.Context) (model.Supply, error) { return d.contact.supply(), nil }

type distantDriver struct{ nearDriver }

func (d distantDriver) Watch(ctx context.Context, tell func(driver.Reachability)) {
	for {
		select {
		case news := <-d.contact.news:
			tell(news)
		case <-ctx.Done():
			return
		}
	}
}

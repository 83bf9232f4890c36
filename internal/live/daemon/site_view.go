package daemon

import (
	"cmp"
	"errors"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/query"
	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// siteQueries tells the queries of the sites.
type siteQueries struct{ *Daemon }

func (d siteQueries) Views() []query.Site { return d.siteViews() }

func (d *Daemon) siteViews() []query.Site {
	var views []query.Site
	for _, s := range d.core.Sites() {
		at := d.setup.sites[s.Name]
		var waits string
		if hindered, knows := at.driver.(driver.Hindered); knows {
			waits = hindered.Hindrance()
		}
		views = append(views, query.ViewSite(d.core, s, at.entry, cmp.Or(at.trouble(), waits, d.link.Hindrance(s.Name))))
	}
	return views
}

func (d siteQueries) Speeds() map[model.SiteName]float64 {
	speeds := map[model.SiteName]float64{}
	for name, site := range d.setup.sites {
		speeds[name] = site.entry.Speed
	}
	return speeds
}

func (d siteQueries) ReachableDriver(name model.SiteName) (driver.Driver, error) {
	s, known := d.setup.sites[name]
	if !known || s.driver == nil {
		return nil, refusal.Conflict("its files are at site %s, which is no longer in sites.toml; add it again", name)
	}
	if s.contact != nil && s.contact.Trouble != nil && !errors.Is(s.contact.Trouble, errConnecting) {
		return nil, refusal.Conflict("its files are at site %s, which is out of reach: %v", name, s.contact.Trouble)
	}
	return s.driver, nil
}

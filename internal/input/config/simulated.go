package config

import (
	"fmt"
	"io"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// ReadSimulatedSites reads a sites.toml for the simulator, which needs each site's size to be stated.
func ReadSimulatedSites(name string, r io.Reader, engines spec.Engines) ([]model.SiteSpec, error) {
	sites, err := ReadSites(name, r, engines)
	if err != nil {
		return nil, err
	}
	specs := make([]model.SiteSpec, len(sites))
	for i, site := range sites {
		if !site.Given.CPUs {
			return nil, fmt.Errorf("%s: site %s has no size, and a simulation cannot find it out; add cpus = N under [sites.%[2]s]", name, site.Name)
		}
		specs[i] = site.Complete(model.Supply{})
	}
	return specs, nil
}

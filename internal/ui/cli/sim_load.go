package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/spec"
)

// exampleWorkload names the built-in scenario. A file of that name is ./example.
const exampleWorkload = "example"

// mostCPUs is the limit that sites.toml has too.
const mostCPUs = 100_000_000

// mostQueueSpread keeps the longest wait that is drawn within the range of the clock.
const mostQueueSpread = 10

var examplePolicies = []string{"duly", "edf", "easy", "fcfs"}

// load completes the scenario from the files that the command names.
func (o *simOptions) load(path string) (err error) {
	o.Seed, o.PreferCost = uint64(o.seed), o.prefer == spec.PreferCost
	if o.sites != "" && o.cpus > 0 {
		return errors.New("--sites and --cpus both say what to run on; give one of them")
	}
	if o.cpus > mostCPUs {
		return fmt.Errorf("--cpus: %d is above the limit of %d", o.cpus, mostCPUs)
	}
	if o.QueueSpread > mostQueueSpread {
		return fmt.Errorf("--queue-spread: %d is above the limit of %d", o.QueueSpread, mostQueueSpread)
	}
	if o.sites != "" {
		if o.Sites, err = simulatedSites(o.sites); err != nil {
			return err
		}
	}
	if path == exampleWorkload {
		o.loadExample()
	} else if o.Workload, err = workload.Read(path); err != nil {
		return err
	}
	if o.Sites == nil {
		cpus := cmp.Or(o.cpus, o.Workload.CPUs)
		if cpus == 0 {
			return fmt.Errorf("%s does not say how large its machine is; give --cpus N or --sites FILE", path)
		}
		o.Sites = []model.SiteSpec{wholeMachine(cpus)}
	}
	if !slices.ContainsFunc(o.Workload.Rows, o.fits) {
		return fmt.Errorf("every job in %s needs more CPUs, memory or GPUs than any site has; give larger ones with --cpus or --sites", path)
	}

	names := make([]model.SiteName, len(o.Sites))
	for i, site := range o.Sites {
		names[i] = site.Name
	}
	if o.outages != "" {
		if o.Outages, err = workload.ReadOutages(o.outages, names); err != nil {
			return err
		}
	}
	if o.silences != "" {
		if o.Silences, err = workload.ReadOutages(o.silences, names); err != nil {
			return err
		}
	}
	if o.loads != "" {
		o.Loads, err = workload.ReadLoads(o.loads, names)
	}
	return err
}

func (o *simOptions) fits(row workload.Row) bool {
	needs := model.Resources{CPUs: row.CPUs, Memory: row.Extra().Memory, GPUs: row.Extra().GPUs}
	return slices.ContainsFunc(o.Sites, func(site model.SiteSpec) bool { return site.Widest().Covers(needs) })
}

// loadExample takes the example's sites and their outages, unless flags name others.
func (o *simOptions) loadExample() {
	log, sites, outages := sim.Example(o.Seed)
	o.Workload = log
	if o.sites == "" && o.cpus == 0 {
		o.Sites, o.Outages = sites, outages
	}
}

// wholeMachine is the one site of a log's own cluster. Logs don't say how much
// memory or how many GPUs it had, so only its CPUs limit it.
func wholeMachine(cpus int) model.SiteSpec {
	const anyGPUs = 1 << 30
	return model.SiteSpec{
		Name: "cluster", Capacity: model.Resources{CPUs: cpus, Memory: model.AnyMemory, GPUs: anyGPUs},
		Speed: 1, LostAfter: 2 * model.Minute,
	}
}

func simulatedSites(path string) ([]model.SiteSpec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--sites: %w", err)
	}
	defer file.Close()
	return config.ReadSimulatedSites(path, file, engines.Specs())
}

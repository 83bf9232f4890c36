// Fitweights fits the starting weights of the default policy's calibration.
//
//	go run ./tools/fitweights [-examples N] [FOLDER...]
//
// It replays scenarios under the default policy, with late jobs stopped, and fits a logistic
// regression to how the chances turned out. Each folder holds jobs.csv, sites.toml and
// outages.csv, as `duly sim` reads them. The weights that it prints have the form of
// startingWeights in internal/sched/policy/promise.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
	"github.com/duly-scheduler/duly/internal/sim"
)

func main() {
	examples := flag.Uint64("examples", 0, "also replay the simulator's built-in example with `N` different seeds")
	flag.Parse()
	if err := run(os.Stdout, flag.Args(), *examples); err != nil {
		log.SetFlags(0)
		log.Fatalf("fitweights: %v", err)
	}
}

func run(out io.Writer, folders []string, examples uint64) error {
	var scenarios []*sim.Scenario
	for _, folder := range folders {
		s, err := readScenario(folder)
		if err != nil {
			return err
		}
		scenarios = append(scenarios, s)
	}
	for seed := range examples {
		scenarios = append(scenarios, newScenario(sim.Example(seed)))
	}
	if len(scenarios) == 0 {
		return errors.New("there is nothing to replay; name the folders of some scenarios, or give -examples N")
	}

	var samples []promise.Sample
	sampling := promise.Sampling(func(s promise.Sample) { samples = append(samples, s) })
	for _, s := range scenarios {
		if _, err := sim.Run(s, "duly", sampling, nil); err != nil {
			return err
		}
	}
	fitted, err := fit(samples)
	if err != nil {
		return err
	}
	present := promise.StartingWeights()
	_, err = fmt.Fprintf(out, "%d outcomes. Log loss with no weights: %.4f\npresent, log loss %.4f: %s\nfitted,  log loss %.4f: %s\n",
		len(samples), logLoss(samples, forecast.Features{}),
		logLoss(samples, present), format(present),
		logLoss(samples, fitted), format(fitted))
	return err
}

func format(weights forecast.Features) string {
	var numbers []string
	for _, w := range weights {
		numbers = append(numbers, fmt.Sprintf("%.1f", w))
	}
	return "{" + strings.Join(numbers, ", ") + "}"
}

func newScenario(jobs *workload.Workload, sites []model.SiteSpec, outages []workload.Outage) *sim.Scenario {
	return &sim.Scenario{Workload: jobs, Sites: sites, Outages: outages, Detect: sim.DefaultDetect, Late: model.LateStop, Confidence: 0.95}
}

func readScenario(folder string) (*sim.Scenario, error) {
	jobs, err := workload.Read(filepath.Join(folder, "jobs.csv"))
	if err != nil {
		return nil, err
	}
	sitesFile, err := os.Open(filepath.Join(folder, "sites.toml"))
	if err != nil {
		return nil, err
	}
	defer sitesFile.Close()
	sites, err := config.ReadSimulatedSites(sitesFile.Name(), sitesFile, engines.Specs())
	if err != nil {
		return nil, err
	}
	var names []model.SiteName
	for _, site := range sites {
		names = append(names, site.Name)
	}
	outages, err := workload.ReadOutages(filepath.Join(folder, "outages.csv"), names)
	if err != nil {
		return nil, err
	}
	return newScenario(jobs, sites, outages), nil
}

package study

import (
	"math/rand/v2"
	"strconv"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
)

// A stream is one part of a scenario's randomness. Each has its own numbers,
// so more jobs change no site, and more sites no job.
type stream uint64

const (
	jobStream stream = iota + 1
	errorStream
	siteStream
	flakyStream
	outageStreams // and one more for each further site
)

type generator struct{ *rand.Rand }

func (s stream) generator(seed uint64) generator {
	return generator{rand.New(rand.NewPCG(seed, uint64(s)))}
}

func (d generator) uniform(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d generator) exponential(mean float64) float64 { return mean * d.ExpFloat64() }

// flaky picks a fifth of so many sites.
func flaky(seed uint64, sites int) []bool {
	picked := make([]bool, sites)
	for _, i := range flakyStream.generator(seed).Perm(sites)[:sites/5] {
		picked[i] = true
	}
	return picked
}

func newScenario(seed uint64, late model.LateRule) *sim.Scenario {
	return &sim.Scenario{Workload: &workload.Workload{}, Late: late, Confidence: 0.95, Seed: seed}
}

func newSite(index, cpus int, speed float64) model.SiteSpec {
	return model.SiteSpec{
		Name: model.SiteName("r" + strconv.Itoa(index+1)), Capacity: model.Resources{CPUs: cpus, Memory: model.AnyMemory}, Speed: speed,
	}
}

// newRow returns a job whose estimate is right. It is of a kind of its own, so
// that every policy goes by that estimate, and not by other jobs' run times.
func newRow(index int, submit, seconds float64) workload.Row {
	id, length := strconv.Itoa(index+1), model.Seconds(seconds)
	return workload.Row{
		ID: id, Name: id, Submit: at(submit), NotBefore: at(submit), Deadline: model.Never, Runtime: length, Estimate: length, CPUs: 1,
	}
}

func at(seconds float64) model.Time { return model.Time(model.Seconds(seconds)) }

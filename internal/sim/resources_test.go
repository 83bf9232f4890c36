package sim

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// withScarce returns the first jobs of a guard's scenario, with CPUs made plentiful and another
// resource as scarce as they were. Each task then needs one CPU, and the unit for each that it needed.
func (g guard) withScarce(unit model.Resources) *Scenario {
	const jobs, plenty = 600, 16
	s := g.scenario()
	s.Workload.Rows = s.Workload.Rows[:jobs]
	if unit.CPUs > 0 {
		return s
	}
	for i := range s.Workload.Rows {
		row := &s.Workload.Rows[i]
		needs := unit.Times(row.CPUs)
		row.CPUs, row.More.Memory, row.More.GPUs = 1, needs.Memory, needs.GPUs
	}
	for i := range s.Sites {
		s.Sites[i].Capacity = unit.Times(g.cpus)
		s.Sites[i].Capacity.CPUs = plenty * g.cpus
	}
	return s
}

// A pause frees CPUs alone, so it is the one part of the policy that tells the resources apart.
func TestScarceGPUsAndMemoryArePlannedLikeScarceCPUs(t *testing.T) {
	for _, g := range []guard{failingHosts, bursts} {
		fatesWith := func(unit model.Resources) []Fate {
			result, err := Run(g.withScarce(unit), g.name, makerNamed(t, "duly-without-pausing"), nil)
			if err != nil {
				t.Fatal(err)
			}
			return result.Fates
		}
		want := fatesWith(model.Resources{CPUs: 1})
		for _, unit := range []model.Resources{{GPUs: 1}, {Memory: 1 << 30}} {
			for i, got := range fatesWith(unit) {
				if got.Start != want[i].Start || got.Over != want[i].Over || got.Promised != want[i].Promised || got.SafeBy != want[i].SafeBy {
					t.Fatalf("%s in units of %+v: job %d has %+v, but with CPUs %+v", g.name, unit, i+1, got, want[i])
				}
			}
		}
	}
}

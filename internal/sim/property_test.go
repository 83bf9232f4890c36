package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// rough returns a busy scenario with some of everything that the world has.
func rough(seed uint64) *Scenario {
	rng := rand.New(rand.NewPCG(seed, 1))
	fast := host("fast", 4, 1.5)
	fast.Bandwidth, fast.Price, fast.Capacity.GPUs, fast.Capacity.Memory = 1000, 2, 1, 6
	s := scenario([]model.SiteSpec{host("slow", 4, 0.8), fast, batch(6, 4, 200*sec, 3*model.Hour)})
	s.Seed, s.Late = seed, []model.LateRule{model.LateRun, model.LateStop}[seed%2]

	for submit := 0; len(s.Workload.Rows) < 150; submit += rng.IntN(900) {
		first, typical := len(s.Workload.Rows), 60+rng.IntN(4000)
		more := &workload.More{
			Job: fmt.Sprint("job", first), Checkpoints: rng.IntN(2) == 0, CheckpointCost: 20 * sec, Backups: rng.IntN(4) == 0,
			InputBytes: model.Bytes(rng.IntN(9000)), OutputBytes: model.Bytes(rng.IntN(9000)), Memory: model.Bytes(rng.IntN(4)), GPUs: rng.IntN(12) / 11,
		}
		if first > 0 && rng.IntN(8) == 0 {
			job := s.Workload.Rows[first-1].More.Job
			more.After = []int{slices.IndexFunc(s.Workload.Rows, func(r workload.Row) bool { return r.More.Job == job })}
		}
		like := wide(row("", submit, typical*min(rng.IntN(5), 1), more), 1+rng.IntN(4))
		like.Name, like.NotBefore = fmt.Sprint(typical/1000), at(submit+rng.IntN(4)/3*rng.IntN(3000))
		if rng.IntN(5) > 0 {
			like.Deadline = like.NotBefore + at(typical*(1+rng.IntN(8)))
		}
		for range 1 + rng.IntN(6)/5*rng.IntN(8) {
			like.ID, like.Runtime = fmt.Sprint(len(s.Workload.Rows)), model.Seconds(float64(typical)*math.Exp(0.6*rng.NormFloat64()))
			s.Workload.Rows = append(s.Workload.Rows, like)
		}
	}
	for range 12 {
		site, start := s.Sites[rng.IntN(3)].Name, rng.IntN(50_000)
		s.Outages = append(s.Outages, workload.Outage{Site: site, Start: at(start), End: at(start + 1 + rng.IntN(3000))})
	}
	s.Loads = []workload.Load{{Site: "slow", Start: at(5000), End: at(15_000), Share: 0.5}}
	return s
}

// everyPolicy runs a test for each policy on a few rough scenarios.
func everyPolicy(t *testing.T, seeds uint64, test func(t *testing.T, name string, seed uint64)) {
	t.Helper()
	for _, entry := range catalog.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			for seed := range seeds {
				test(t, entry.Name, seed)
			}
		})
	}
}

func TestNothingImpossibleHappens(t *testing.T) {
	everyPolicy(t, 6, func(t *testing.T, name string, seed uint64) {
		r := replay(t, rough(seed), name)
		rows, done := r.Scenario.Workload.Rows, map[int32]int{}
		for _, a := range r.Attempts {
			if a.Outcome == model.Done {
				done[a.Row]++
			}
			if fault := impossible(r, a); fault != "" {
				t.Fatalf("seed %d: row %d %s: %+v", seed, a.Row, fault, a)
			}
		}
		for i, fate := range r.Fates {
			if finished := fate.Outcome == OnTime || fate.Outcome == Late; finished != (done[int32(i)] == 1) || fate.Outcome == Skipped {
				t.Fatalf("seed %d: row %s is %s, and was done %d times", seed, rows[i].ID, fate.Outcome, done[int32(i)])
			}
		}
	})
}

func impossible(r *Result, a Attempt) string {
	rows, site := r.Scenario.Workload.Rows, r.Scenario.Sites[a.Site]
	var used model.Resources
	for _, other := range r.Attempts {
		if more := rows[other.Row].More; other.Site == a.Site && other.Start <= a.Start && a.Start < other.End {
			used = used.Plus(model.Resources{CPUs: int(other.CPUs), Memory: more.Memory, GPUs: more.GPUs})
		}
	}
	for _, p := range r.Pauses {
		if paused := r.Attempts[p.Attempt]; paused.Site == a.Site && p.Start <= a.Start && a.Start < p.End {
			used.CPUs -= int(paused.CPUs)
		}
	}
	row := rows[a.Row]
	switch {
	case !site.Capacity.Covers(used):
		return "overfills its site"
	case a.Start < row.NotBefore:
		return "starts before its window"
	case r.Scenario.Late == model.LateStop && a.End > row.Deadline:
		return "runs past its deadline"
	case len(row.More.After) > 0 && a.Start < r.Fates[row.More.After[0]].Finish:
		return "starts before its parent is done"
	case float64(a.To-a.From) > float64(a.End-a.Start)*site.Speed+1:
		return "works faster than its site"
	case slices.ContainsFunc(r.Scenario.OutagesAt(site.Name), func(o workload.Outage) bool { return o.Start < a.End && a.Start < o.End }):
		return "runs during an outage"
	}
	return ""
}

func TestTheSameInputGivesTheSameBytes(t *testing.T) {
	everyPolicy(t, 2, func(t *testing.T, name string, seed uint64) {
		jobs, attempts := files(t, replay(t, rough(seed), name))
		if jobsAgain, attemptsAgain := files(t, replay(t, rough(seed), name)); jobs != jobsAgain || attempts != attemptsAgain {
			t.Fatalf("seed %d gave two results", seed)
		}
	})
}

// decisions lists all that was decided before a time: verdicts, and where and when attempts started.
func decisions(r *Result, before model.Time) (list []string) {
	for i, fate := range r.Fates {
		if r.Scenario.Workload.Rows[i].Submit < before {
			list = append(list, fmt.Sprint(i, fate.Promised, fate.Chance, fate.SafeBy, fate.Outcome == Rejected))
		}
	}
	for _, a := range r.Attempts {
		if a.Start < before {
			list = append(list, fmt.Sprint(a.Row, a.Site, a.Start, a.From))
		}
		if a.End < before {
			list = append(list, fmt.Sprint(a))
		}
	}
	return list
}

func TestTheFutureChangesNoEarlierDecision(t *testing.T) {
	everyPolicy(t, 3, func(t *testing.T, name string, seed uint64) {
		now := at(20_000)
		first, changed := replay(t, rough(seed), name), rough(seed)
		for i := range changed.Workload.Rows {
			// One that is copying its output home has shown its run time already.
			if row := &changed.Workload.Rows[i]; first.Fates[i].Finish > now.Add(10*sec) && first.Fates[i].Over >= now {
				row.Runtime *= 3
			}
		}
		changed.Outages = slices.DeleteFunc(changed.Outages, func(o workload.Outage) bool { return o.Start >= now })
		changed.Outages = append(changed.Outages, workload.Outage{Site: "fast", Start: now, End: now + at(9000)})
		second := replay(t, changed, name)

		if !slices.Equal(decisions(first, now), decisions(second, now)) {
			t.Fatalf("seed %d: the future changed the past", seed)
		}
		if slices.Equal(decisions(first, model.Never), decisions(second, model.Never)) {
			t.Fatalf("seed %d: the change made no difference at all", seed)
		}
	})
}

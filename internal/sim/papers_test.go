package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/papers"
)

// foreseeable returns an overloaded scenario in which every estimate is right and nothing fails.
func foreseeable(seed uint64) *Scenario {
	rng := rand.New(rand.NewPCG(seed, 2))
	s := scenario([]model.SiteSpec{host("a", 1, 1), host("b", 1, 2), host("c", 3, 1)})
	for submit, last := 0, 0; len(s.Workload.Rows) < 200; submit += rng.IntN(80) {
		first, runtime := len(s.Workload.Rows), 20+2*rng.IntN(150)
		like := wide(row("", submit, runtime, &workload.More{Job: fmt.Sprint(first)}), 1+rng.IntN(6)/5)
		like.Name, like.NotBefore = like.More.Job, at(submit+rng.IntN(1500))
		like.Deadline = like.NotBefore + at(runtime+rng.IntN(900))
		if first > 0 && rng.IntN(4) == 0 {
			like.More.After = []int{last}
		}
		s.Workload.Rows, last = append(s.Workload.Rows, slices.Repeat([]workload.Row{like}, 1+rng.IntN(8)/6*2)...), first
	}
	return s
}

func TestRepackingLosesAndDelaysNoAcceptedJob(t *testing.T) {
	rejected := map[string]int{}
	for _, name := range []string{"castillo", "bot-r", "bot-r-periodic", "biggest-hole", "biggest-hole-periodic", "eg-edf"} {
		for seed := range uint64(25) {
			r := replay(t, foreseeable(seed), name)
			for i, fate := range r.Fates {
				after := r.Scenario.Workload.Rows[i].More.After
				switch {
				case fate.Outcome == Rejected:
					rejected[name]++
				case fate.Outcome != OnTime && (after == nil || r.Fates[after[0]].Outcome == OnTime):
					t.Fatalf("%s, seed %d: row %d was accepted, and is %s", name, seed, i, fate.Outcome)
				}
			}
		}
	}
	if rejected["bot-r"] == rejected["castillo"] || rejected["bot-r-periodic"] == rejected["castillo"] {
		t.Errorf("some kind of repack never made a difference: %v", rejected)
	}
}

// bySite counts the attempts that were done at each site.
func bySite(r *Result) []int {
	done := make([]int, len(r.Scenario.Sites))
	for _, a := range r.Attempts {
		if a.Outcome == model.Done {
			done[a.Site]++
		}
	}
	return done
}

// Fourteen tasks of 4m take 1m each at the best site, 2m at the next, and 4m at the others.
func TestDHCTakesTheFewestSites(t *testing.T) {
	sites := []model.SiteSpec{host("c", 1, 1), host("a", 1, 4), host("d", 1, 1), host("b", 1, 2)}
	for _, c := range []struct {
		minutes  int
		want     []int
		searches papers.Searches
	}{
		{14, []int{0, 14, 0, 0}, papers.Searches{Jobs: 1, Sites: 1}},
		{10, []int{0, 9, 0, 5}, papers.Searches{Jobs: 1, Sites: 2, Widenings: 1}},
		{8, []int{2, 8, 0, 4}, papers.Searches{Jobs: 1, Sites: 3, Widenings: 2}},
		{5, []int{2, 7, 1, 4}, papers.Searches{Jobs: 1, Sites: 4, Widenings: 3}}, // even all four are too few
		{3, []int{0, 9, 0, 5}, papers.Searches{Jobs: 1, Sites: 2, Widenings: 1}}, // c and d could not end one task in time
	} {
		task := due(row("t", 0, 240, &workload.More{Job: "bag"}), 60*c.minutes)
		var searches papers.Searches
		r, err := Run(scenario(sites, slices.Repeat([]workload.Row{task}, 14)...), "dhc", papers.Selection{Searches: &searches}.Make, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := bySite(r); !slices.Equal(got, c.want) || searches != c.searches {
			t.Errorf("due in %dm: got %v and %+v, want %v and %+v", c.minutes, got, searches, c.want, c.searches)
		}
	}
}

// A job of 100s loses its site at 50s, and has it back at 60s. Saving is free.
func TestCheckpointsAreASwitchOfTheirOwn(t *testing.T) {
	s := scenario(one(host("a", 1, 1)), row("j", 0, 100, &workload.More{Checkpoints: true}))
	s.Outages = []workload.Outage{{Site: "a", Start: at(50), End: at(60)}}
	for _, rule := range []papers.SelectionRule{papers.ByHitCount, papers.BySuccess, papers.ByFaults} {
		for every, want := range map[model.Duration]model.Time{0: at(160), 20 * sec: at(120)} {
			r, err := Run(s, "", papers.Selection{Rule: rule, CheckpointEvery: every}.Make, nil)
			if err != nil {
				t.Fatal(err)
			}
			if got := r.Fates[0].Finish; got != want {
				t.Errorf("rule %d, saving every %d ms: done at %d, want %d", rule, every, got, want)
			}
		}
	}
}

// crowd returns so many jobs of a second, all at once.
func crowd(jobs int, sites ...model.SiteSpec) *Scenario {
	return scenario(sites, slices.Repeat([]workload.Row{row("j", 100, 1, nil)}, jobs)...)
}

// Each of two live sites gets 1000 ± 22 jobs, whatever its speed. A site that
// fails at once has its third drawn for again.
func TestRandomDrawsEvenlyAmongLiveSites(t *testing.T) {
	s := crowd(2000, host("slow", 1, 1), host("fast", 8, 9), host("down", 1, 1), host("fails", 1, 1))
	s.Outages = []workload.Outage{{Site: "down", End: at(9000)}, {Site: "fails", Start: at(100) + 1, End: at(9000)}}
	if got := bySite(replay(t, s, "random")); got[0]+got[1] != 2000 || got[0] < 900 || got[0] > 1100 {
		t.Errorf("the sites ran %v jobs", got)
	}
}

// With a chance of 0.2, a job needs 1/4 of a further attempt: 1000 ± 35 in all,
// which get half way on average.
func TestAttemptsAreLostAtTheGivenRate(t *testing.T) {
	s := crowd(4000, host("a", 8, 1))
	s.LossChances = []float64{0.2}
	var lost, reached float64
	for _, a := range replay(t, s, "fcfs").Attempts {
		if a.Outcome == model.Lost {
			lost, reached = lost+1, reached+a.Reached.Seconds()
		}
	}
	if math.Abs(lost-1000) > 140 || math.Abs(reached/lost-0.5) > 0.04 {
		t.Errorf("%v attempts were lost, after %.3f s on average", lost, reached/lost)
	}
}

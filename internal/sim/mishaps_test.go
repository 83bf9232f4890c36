package sim

import (
	"flag"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

var mishapJobs = flag.Int("mishap-jobs", 1000, "how many jobs to replay under each mishap, up to 3000")

// calmScenario is the jobs of the guards on four hosts that never fail, at a load of 85%.
func calmScenario() *Scenario {
	s := guard{sites: 4, cpus: 24, burst: 1}.scenario()
	s.Seed = 1
	s.Workload.Rows = s.Workload.Rows[:min(*mishapJobs, len(s.Workload.Rows))]
	return s
}

// silenceSites makes each site silent about twice a day, for one to thirty minutes. The last one falls silent for good at half time.
func silenceSites(s *Scenario) {
	dice := rand.New(rand.NewPCG(1, 0))
	end := s.Workload.Rows[len(s.Workload.Rows)-1].Submit
	for _, site := range s.Sites {
		for start := model.Time(0); start < end; {
			start = start.Add((12 * model.Hour).Times(dice.ExpFloat64()))
			length := model.Minute.Times(math.Pow(30, dice.Float64()))
			s.Silences = append(s.Silences, workload.Outage{Site: site.Name, Start: start, End: start.Add(length)})
		}
	}
	s.Silences = append(s.Silences, workload.Outage{Site: s.Sites[len(s.Sites)-1].Name, Start: end / 2, End: 10 * end})
}

// queueSites turns every site into a batch queue with a usual wait of five minutes.
func queueSites(s *Scenario) {
	for i := range s.Sites {
		s.Sites[i].Batch = &model.Batch{Node: model.Resources{CPUs: 8, Memory: model.AnyMemory}, QueueWait: 5 * model.Minute, TimeLimit: model.Forever}
	}
}

// chainJobs makes a pipeline of every four jobs. Its steps form a diamond, and it has the time that they had together.
func chainJobs(s *Scenario) {
	s.Workload.HasPipelines = true
	rows := s.Workload.Rows
	for first := 0; first+4 <= len(rows); first += 4 {
		steps := rows[first : first+4]
		submit := steps[0].Submit
		deadline := submit
		for _, step := range steps {
			deadline = deadline.Add(step.Deadline.Sub(step.Submit) / 2)
		}
		for i, after := range [][]int{nil, {first}, {first}, {first + 1, first + 2}} {
			steps[i].Submit, steps[i].NotBefore, steps[i].Deadline = submit, submit, deadline
			steps[i].More.Pipeline, steps[i].More.After = strconv.Itoa(first), after
		}
	}
}

var mishaps = []struct {
	name                     string
	apply                    func(*Scenario)
	leastPromised, leastKept float64 // The floor on promises matters, since making none would keep them all.
}{
	{"none", func(*Scenario) {}, 0.93, 0.98},
	{"failures with free reruns", func(s *Scenario) { s.FailChance = 0.1 }, 0.93, 0.975},
	{"failures with retries", func(s *Scenario) { s.FailChance, s.Retries = 0.1, 2; joinSites(s) }, 0.93, 0.975},
	{"failures with neither", func(s *Scenario) { s.FailChance = 0.1; joinSites(s) }, 0.93, 0.87}, // No promise covers these.
	{"silences", silenceSites, 0.72, 0.97},                                                        // The hosts that are left are overloaded.
	{"progress", func(s *Scenario) { s.ProgressEvery = 5 * model.Minute }, 0.93, 0.98},
	{"even queue waits", queueSites, 0.88, 0.975},
	{"uneven queue waits", func(s *Scenario) { s.QueueSpread = 3; queueSites(s) }, 0.86, 0.975},
	{"pipelines", chainJobs, 0.8, 0.975},
}

// joinSites puts all CPUs in one site, where a failed task has no free rerun.
func joinSites(s *Scenario) {
	s.Sites[0].Capacity.CPUs *= len(s.Sites)
	s.Sites = s.Sites[:1]
}

func TestPromisesHoldUnderMishaps(t *testing.T) {
	for _, m := range mishaps {
		t.Run(m.name, func(t *testing.T) {
			s := calmScenario()
			m.apply(s)
			got := replay(t, s, catalog.Default).Scores()
			if got.Kept == nil {
				t.Fatal("nothing was promised")
			}
			t.Logf("%s: missed %.3f, promised %.3f, kept %.3f, calibration error %.3f", m.name, got.Missed, got.Promised, *got.Kept, *got.CalibrationError)
			if got.Promised < m.leastPromised || *got.Kept < m.leastKept {
				t.Errorf("want at least %v promised and %v kept", m.leastPromised, m.leastKept)
			}
		})
	}
}

func TestEveryPolicyEndsEveryJobUnderAllMishaps(t *testing.T) {
	s := calmScenario()
	s.Workload.Rows = s.Workload.Rows[:120]
	s.FailChance, s.Retries, s.ProgressEvery, s.QueueSpread = 0.2, 1, 30*model.Minute, 3
	queueSites(s)
	s.Sites[0].Batch = nil
	silenceSites(s)
	chainJobs(s)
	for _, silence := range s.Silences[:len(s.Silences)/2] {
		s.Outages = append(s.Outages, workload.Outage{Site: silence.Site, Start: silence.Start.Add(model.Minute), End: silence.Start.Add(5 * model.Minute)})
	}
	for _, entry := range catalog.All() {
		result := replay(t, s, entry.Name)
		done := map[int32]int{}
		for _, a := range result.Attempts {
			if a.End < a.Start || a.Outcome == "" {
				t.Errorf("%s: an attempt never ended: %+v", entry.Name, a)
			}
			if a.Outcome == model.Done {
				done[a.Row]++
			}
		}
		for row, fate := range result.Fates {
			if fate.Outcome == Skipped || (fate.Finish != model.Never) != (done[int32(row)] == 1) {
				t.Errorf("%s: row %d has %d results, and the fate %+v", entry.Name, row, done[int32(row)], fate)
			}
		}
	}
}

func TestSilence(t *testing.T) {
	for name, c := range map[string]struct {
		silentUntil  int
		wantAttempts string
		wantFinish   int
	}{
		"a result waits for the site":       {150, "a done", 150},
		"a late result is not counted":      {300, "a lost, b done", 400},
		"the site does not have to be back": {1e6, "a lost, b done", 400},
	} {
		t.Run(name, func(t *testing.T) {
			// The silence is noticed at 80 s, and site a is given up at 200 s.
			s := scenario([]model.SiteSpec{host("a", 1, 1), host("b", 1, 0.5)}, row("x", 0, 100, nil))
			s.Sites[0].LostAfter = 2 * model.Minute
			s.Silences = []workload.Outage{{Site: "a", Start: at(50), End: at(c.silentUntil)}}
			result := replay(t, s, catalog.Default)
			if got, finish := attemptsOf(result), result.Fates[0].Finish; got != c.wantAttempts || finish != at(c.wantFinish) {
				t.Errorf("the attempts are %q, and the job is done at %s s", got, seconds(finish))
			}
		})
	}
}

func TestFailingTaskGetsFreeRerunsAndThenRetries(t *testing.T) {
	s := scenario([]model.SiteSpec{host("a", 1, 1), host("b", 1, 0.5)}, row("x", 0, 100, nil))
	s.FailChance, s.Retries = 1, 1
	result := replay(t, s, catalog.Default)
	if got := attemptsOf(result); !strings.HasPrefix(got, "a failed, b failed, ") || len(result.Attempts) != 3 || result.Fates[0].Outcome != Failed {
		t.Errorf("the attempts are %q, and the job is %s", got, result.Fates[0].Outcome)
	}
}

func TestProgressReachesTheCoreButIsNotExact(t *testing.T) {
	s := scenario(one(host("a", 1, 1)), row("x", 0, 100, nil))
	s.ProgressEvery = 50 * sec
	r := NewReplay(s, "duly", makerNamed(t, catalog.Default))
	for r.Now() < at(50) && r.Next() {
	}
	if got := r.Core.Job(1).Attempts[0].Progress; got < 0.3 || got > 0.7 || got == 0.5 {
		t.Errorf("half way, the core has heard of a progress of %v", got)
	}
}

func TestPipelineIsOnTimeOnlyAsAWhole(t *testing.T) {
	for deadline, want := range map[int]Outcome{250: OnTime, 150: Late} {
		s := scenario(one(host("a", 2, 1)),
			row("first", 0, 100, &workload.More{Pipeline: "p"}),
			due(row("second", 0, 100, &workload.More{Pipeline: "p", After: []int{0}}), deadline),
			row("after", 0, 10, &workload.More{After: []int{1}}))
		s.Workload.HasPipelines = true
		fates := replay(t, s, catalog.Default).Fates
		if fates[0].Outcome != want || fates[1].Outcome != want || fates[2].Start != at(200) {
			t.Errorf("with a deadline of %d s, the fates are %+v", deadline, fates)
		}
	}
}

// attemptsOf lists the site and outcome of each attempt.
func attemptsOf(r *Result) string {
	var attempts []string
	for _, a := range r.Attempts {
		attempts = append(attempts, string(r.Scenario.Sites[a.Site].Name)+" "+string(a.Outcome))
	}
	return strings.Join(attempts, ", ")
}

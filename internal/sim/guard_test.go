package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

// A guard is a generated scenario, and the scores that the default policy must reach in it.
// The limits leave room for the noise that any change to the policy causes, and for little more.
type guard struct {
	name       string
	sites      int
	cpus       int            // Each site has so many.
	meanUptime model.Duration // It is 0 if no site fails.
	burst      int            // So many jobs arrive together.
	plain      bool           // No job can checkpoint.

	mostMissed           float64
	mostMissedAgainstEDF float64
	leastPromised        float64
	leastKept            float64
	mostCalibrationError float64
}

var (
	steadyCluster = guard{
		name: "steady cluster", sites: 1, cpus: 64, burst: 1,
		mostMissed: 0.012, mostMissedAgainstEDF: 0.5, leastPromised: 0.92, leastKept: 0.985, mostCalibrationError: 0.01,
	}
	failingHosts = guard{
		name: "failing hosts", sites: 6, cpus: 16, meanUptime: 12 * model.Hour, burst: 1,
		mostMissed: 0.016, mostMissedAgainstEDF: 0.8, leastPromised: 0.91, leastKept: 0.985, mostCalibrationError: 0.01,
	}
	plainJobs = guard{
		name: "plain jobs", sites: 2, cpus: 32, burst: 1, plain: true,
		mostMissed: 0.012, mostMissedAgainstEDF: 0.5, leastPromised: 0.92, leastKept: 0.985, mostCalibrationError: 0.01,
	}
	bursts = guard{
		name: "bursts", sites: 2, cpus: 32, burst: 40,
		mostMissed: 0.04, mostMissedAgainstEDF: 0.45, leastPromised: 0.76, leastKept: 0.978, mostCalibrationError: 0.021,
	}
)

func TestDefaultPolicyMeetsDeadlinesAndKeepsPromises(t *testing.T) {
	for _, g := range []guard{steadyCluster, failingHosts, plainJobs, bursts} {
		t.Run(g.name, func(t *testing.T) {
			for _, score := range g.outOfRange(t, makerNamed(t, catalog.Default)) {
				t.Errorf("out of range: %s", score)
			}
		})
	}
}

func TestGuardsCatchPlantedFaults(t *testing.T) {
	faults := map[string]policy.Maker{
		"no suspension": makerNamed(t, "duly-without-suspension"),
		"no pausing":    makerNamed(t, "duly-without-pausing"),
		"promising everything": func(env *policy.Env) policy.Policy {
			p := makerNamed(t, catalog.Default)(env)
			p.Planner = alwaysPromising{p.Planner}
			return p
		},
	}
	for _, c := range []struct {
		fault string
		guard guard
		want  []string
	}{
		{"no suspension", steadyCluster, []string{"missed", "missed against edf", "promised"}},
		{"no suspension", failingHosts, []string{"missed", "missed against edf", "promised"}},
		{"no pausing", plainJobs, []string{"missed", "missed against edf", "promised"}},
		{"promising everything", bursts, []string{"promises kept", "calibration error"}},
	} {
		t.Run(c.fault+"/"+c.guard.name, func(t *testing.T) {
			got := c.guard.outOfRange(t, faults[c.fault])
			for _, score := range c.want {
				if !slices.Contains(got, score) {
					t.Errorf("%s is still in its range", score)
				}
			}
		})
	}
}

// alwaysPromising plans as its planner does, but tells every job that it is certain to be on time.
type alwaysPromising struct{ policy.Planner }

func (p alwaysPromising) Quote(job *model.Job) (model.Verdict, func()) {
	verdict, accept := p.Planner.Quote(job)
	verdict.Promised = true
	verdict.Chance = new(1.0)
	return verdict, accept
}

func makerNamed(t *testing.T, name string) policy.Maker {
	t.Helper()
	entry, err := catalog.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return entry.Make
}

// outOfRange replays the scenario under a policy, and names the scores that are outside their ranges.
func (g guard) outOfRange(t *testing.T, maker policy.Maker) (names []string) {
	scenario := g.scenario()
	scoresOf := func(maker policy.Maker) Scores {
		result, err := Run(scenario, g.name, maker, nil)
		if err != nil {
			t.Fatal(err)
		}
		return result.Scores()
	}
	got, edf := scoresOf(maker), scoresOf(makerNamed(t, "edf"))
	if got.Kept == nil || got.CalibrationError == nil {
		return []string{"nothing was promised"}
	}
	for _, score := range []struct {
		name               string
		value, least, most float64
	}{
		{"missed", got.Missed, 0, g.mostMissed},
		{"missed against edf", got.Missed / edf.Missed, 0, g.mostMissedAgainstEDF},
		{"promised", got.Promised, g.leastPromised, 1},
		{"promises kept", *got.Kept, g.leastKept, 1},
		{"calibration error", *got.CalibrationError, 0, g.mostCalibrationError},
	} {
		t.Logf("%s is %.3f, and must be from %v to %v", score.name, score.value, score.least, score.most)
		if inRange := score.least <= score.value && score.value <= score.most; !inRange {
			names = append(names, score.name)
		}
	}
	return names
}

// scenario draws jobs of a few programs that load the sites to 85%. Their run times are
// log-normal, their estimates are too high, and the longer programs can checkpoint.
func (g guard) scenario() *Scenario {
	const jobs, load, sigma = 3000, 0.85, 0.5
	programs := []struct {
		cpus                   int
		median, checkpointCost model.Duration
	}{
		{1, 5 * model.Minute, 0},
		{2, 15 * model.Minute, 0},
		{4, 10 * model.Minute, 0},
		{8, 30 * model.Minute, 0},
		{2, 3 * model.Hour, 20 * model.Second},
		{4, 2 * model.Hour, 30 * model.Second},
		{8, 4 * model.Hour, model.Minute},
	}
	var meanCPUTime float64
	for _, p := range programs {
		meanCPUTime += float64(p.cpus) * float64(p.median) * math.Exp(sigma*sigma/2) / float64(len(programs))
	}
	meanGap := model.Millis(meanCPUTime * float64(g.burst) / (load * float64(g.sites*g.cpus)))

	rng := rand.New(rand.NewPCG(1, 0))
	s := &Scenario{Workload: &workload.Workload{}, Detect: DefaultDetect, Late: model.LateStop, Confidence: 0.95}
	var now model.Time
	for i := range jobs {
		if i%g.burst == 0 {
			now = now.Add(meanGap.Times(rng.ExpFloat64()))
		}
		kind := rng.IntN(len(programs))
		p := programs[kind]
		s.Workload.Rows = append(s.Workload.Rows, workload.Row{
			ID: strconv.Itoa(i + 1), Name: strconv.Itoa(kind), CPUs: p.cpus, Submit: now, NotBefore: now,
			Estimate: 3 * p.median,
			Runtime:  p.median.Times(math.Exp(sigma * rng.NormFloat64())),
			Deadline: now.Add(p.median.Times(2 + 8*rng.Float64())),
			More:     &workload.More{Checkpoints: p.checkpointCost > 0 && !g.plain, CheckpointCost: p.checkpointCost},
		})
	}
	for i := range g.sites {
		name := model.SiteName("host" + strconv.Itoa(i))
		s.Sites = append(s.Sites, model.SiteSpec{
			Name: name, Capacity: model.Resources{CPUs: g.cpus, Memory: model.AnyMemory}, Speed: 1, LostAfter: 2 * model.Minute,
		})
		for up := model.Time(0); g.meanUptime > 0 && up < now; {
			down := up.Add(g.meanUptime.Times(rng.ExpFloat64()))
			up = down.Add(30 * model.Minute)
			s.Outages = append(s.Outages, workload.Outage{Site: name, Start: down, End: up})
		}
	}
	return s
}

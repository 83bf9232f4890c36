package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
)

// growthLaws give a task's minutes from its size, which is at most 1 in the earlier runs.
var growthLaws = []func(size float64) float64{
	func(x float64) float64 { return x },
	func(x float64) float64 { return 0.2 + x },
	func(x float64) float64 { return x * math.Log(1000*x) / 7 },
	func(x float64) float64 { return math.Pow(x, 1.5) },
	func(x float64) float64 { return 0.05 + x*x },
	func(x float64) float64 { return x * x * x },
	func(x float64) float64 { return math.Exp(3 * (x - 1)) },
}

// A scalingTrial is a sweep on 16 CPUs whose tasks grow with a quantity, after earlier runs of its kind.
// Each task also has a number that means nothing.
type scalingTrial struct {
	law      int
	quantity model.Quantity
	sigma    float64 // This is the noise around the law.
	earlier  int
	piloted  bool // The earlier runs were one small sweep, not separate jobs.
	tasks    int
	reach    float64 // The sweep's sizes go up to this.
}

// samplingPlanner gives each job the sample of its tasks' quantities, as the daemon does at submission.
type samplingPlanner struct {
	policy.Planner
	samples map[model.JobID]model.Sample
}

func (p samplingPlanner) Quote(job *model.Job) (model.Verdict, func()) {
	job.Sample = p.samples[job.ID]
	return p.Planner.Quote(job)
}

// play returns the time from the sweep's submission to its safe_by and to its end.
func (s scalingTrial) play(rng *rand.Rand) (safeBy, end model.Duration) {
	var rows []workload.Row
	samples := map[model.JobID]model.Sample{}
	addJob := func(submit model.Time, tasks int, reach float64) {
		id := model.JobID(len(rows) + 1)
		var values [][]float64
		for range tasks {
			size := reach * (0.1 + 0.9*rng.Float64())
			values = append(values, []float64{float64(len(rows) + 1), 1e6 * size})
			rows = append(rows, workload.Row{
				Name: "fit", CPUs: 1, Submit: submit, NotBefore: submit, Deadline: submit.Add(300 * model.Day),
				Runtime: model.Minute.Times(growthLaws[s.law](size) * math.Exp(s.sigma*rng.NormFloat64())),
				More:    &workload.More{Job: strconv.Itoa(len(samples))},
			})
		}
		valuesOf := func(task model.TaskNumber) []float64 { return values[task-1] }
		samples[id] = model.NewSample([]model.Quantity{"--trial", s.quantity}, tasks, valuesOf)
	}
	if s.piloted {
		addJob(0, s.earlier, 1)
	}
	for len(rows) < s.earlier {
		addJob(0, 1, 1)
	}
	submit := model.Time(model.Day)
	addJob(submit, s.tasks, s.reach)

	sampling := func(env *policy.Env) policy.Policy {
		whole := promise.Duly(env)
		whole.Planner = samplingPlanner{whole.Planner, samples}
		return whole
	}
	r := NewReplay(&Scenario{
		Workload: &workload.Workload{Rows: rows}, Late: model.LateRun, Confidence: 0.95,
		Sites: []model.SiteSpec{{Name: "a", Speed: 1, Capacity: model.Resources{CPUs: 16}}},
	}, catalog.Default, sampling)
	for r.Next() {
	}
	for _, fate := range r.Result.Fates[s.earlier:] {
		end = max(end, fate.Finish.Sub(submit))
	}
	return r.Result.Fates[s.earlier].SafeBy.Sub(submit), end
}

// scalingScores plays so many sweeps that reach so far, and returns how often safe_by
// held, and its median ratio to the real end.
func scalingScores(sweeps int, reach float64) (held, padding float64) {
	rng := rand.New(rand.NewPCG(11, uint64(reach)))
	var paddings []float64
	for i := range sweeps {
		safeBy, end := scalingTrial{
			law: i % len(growthLaws), quantity: []model.Quantity{"--n", model.InputSize}[rng.IntN(2)],
			sigma: []float64{0.05, 0.1, 0.2}[rng.IntN(3)], earlier: 8 + rng.IntN(33), piloted: rng.IntN(2) == 0,
			tasks: []int{10, 50, 200}[rng.IntN(3)], reach: reach,
		}.play(rng)
		held += share(count(end <= safeBy), sweeps)
		paddings = append(paddings, float64(safeBy)/float64(end))
	}
	slices.Sort(paddings)
	return held, paddings[sweeps/2]
}

func TestPromisesHoldForSweepsThatGrowWithAQuantity(t *testing.T) {
	t.Parallel()
	// A true share of 96% gives up to five misses in so few sweeps, for most seeds. The benchmark has more.
	if held, padding := scalingScores(70, 2); held < 0.92 || padding > 1.5 {
		t.Errorf("at twice the sizes seen, safe_by held for %.3f and was %.2f times the real end", held, padding)
	}
}

func BenchmarkScalingPromises(b *testing.B) {
	for _, reach := range []float64{1, 2, 4} {
		b.Run(fmt.Sprintf("%vx", reach), func(b *testing.B) {
			for b.Loop() {
				held, padding := scalingScores(700, reach)
				b.ReportMetric(held, "held")
				b.ReportMetric(padding, "padding")
			}
		})
	}
}

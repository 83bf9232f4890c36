package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
)

// A sweepTrial is 500 log-normal tasks on 32 CPUs, after some earlier runs of the same kind.
type sweepTrial struct {
	sigma   float64
	sorted  bool
	earlier int
	piloted bool // the earlier runs were one small sweep, not separate jobs
}

const sweepTasks = 500

func (s sweepTrial) scenario(rng *rand.Rand) *Scenario {
	task := func(job string, submit model.Time) workload.Row {
		return workload.Row{
			Name: "fit", CPUs: 1, Submit: submit, NotBefore: submit, Deadline: submit.Add(30 * model.Day),
			Runtime: model.Minute.Times(math.Exp(s.sigma * rng.NormFloat64())), More: &workload.More{Job: job},
		}
	}
	var rows []workload.Row
	for i := range s.earlier {
		rows = append(rows, task(strconv.Itoa(i), 0))
		if s.piloted {
			rows[i].More.Job = "pilot"
		}
	}
	for range sweepTasks {
		rows = append(rows, task("sweep", model.Time(model.Day)))
	}
	if s.sorted {
		slices.SortFunc(rows[s.earlier:], func(a, b workload.Row) int { return cmp.Compare(a.Runtime, b.Runtime) })
	}
	return &Scenario{
		Workload: &workload.Workload{Rows: rows}, Late: model.LateRun, Confidence: 0.95,
		Sites: []model.SiteSpec{{Name: "a", Speed: 1, Capacity: model.Resources{CPUs: 32}}},
	}
}

// play returns the sweep's safe_by at submission and after a tenth of its tasks, when that was, and its end.
func (s sweepTrial) play(rng *rand.Rand) (first, later, tenth, end model.Time) {
	r, id := NewReplay(s.scenario(rng), catalog.Default, promise.Duly), model.JobID(s.earlier+1)
	for r.Next() {
		if job := r.Core.Job(id); job != nil && tenth == 0 && job.Done >= sweepTasks/10 {
			later, tenth = r.Core.Outlook(r.Now(), id).SafeBy, r.Now()
		}
	}
	return r.Result.Fates[s.earlier].SafeBy, later, tenth, r.Now()
}

// sweepScores plays so many sweeps, and returns how often safe_by held at
// submission and after a tenth, and its median padding then.
func sweepScores(tb testing.TB, sweeps int) (heldFirst, heldLater, padding float64) {
	tb.Helper()
	rng := rand.New(rand.NewPCG(5, 5))
	var given float64
	var paddings []float64
	for i := range sweeps {
		s := sweepTrial{sigma: []float64{0.3, 1}[i%2], sorted: i/2%2 == 0, piloted: i/4%2 == 0, earlier: rng.IntN(21)}
		first, later, tenth, end := s.play(rng)
		if first == model.Never && s.earlier >= 5 {
			tb.Fatalf("%+v got no safe_by", s)
		}
		if first != model.Never {
			given, heldFirst = given+1, heldFirst+share(count(end <= first), 1)
		}
		heldLater += share(count(end <= later), sweeps)
		paddings = append(paddings, float64(later.Sub(tenth))/float64(end.Sub(tenth)))
	}
	slices.Sort(paddings)
	return heldFirst / given, heldLater, paddings[sweeps/2]
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func TestASweepsSafeByHoldsWithoutMuchPadding(t *testing.T) {
	t.Parallel()
	if first, later, padding := sweepScores(t, 80); first < 0.9 || later < 0.9 || padding > 2 {
		t.Errorf("safe_by held for %.3f at submission and %.3f after a tenth, when it was %.2f times the time left", first, later, padding)
	}
}

func BenchmarkSweepPromises(b *testing.B) {
	for b.Loop() {
		first, later, padding := sweepScores(b, 1000)
		b.ReportMetric(first, "held-at-submission")
		b.ReportMetric(later, "held-after-a-tenth")
		b.ReportMetric(padding, "padding-after-a-tenth")
	}
}

// With its long tasks last, a sweep looks nearly done when most of its time is still to come.
func TestASweepsForecastAllowsForTasksNotYetSeen(t *testing.T) {
	for _, deadline := range []model.Time{at(9000), model.Never} {
		var rows []workload.Row
		for i := range 100 {
			task := row(strconv.Itoa(i), 0, 10+190*count(i >= 90), &workload.More{Job: "sweep"})
			task.Estimate, task.Deadline = 0, deadline
			rows = append(rows, task)
		}
		s := scenario(one(host("a", 2, 1)), rows...)
		end := model.Time(0)
		for _, fate := range replay(t, s, catalog.Default).Fates {
			end = max(end, fate.Finish)
		}
		for r := NewReplay(s, catalog.Default, promise.Duly); r.Next(); {
			// In file order the first long task must end before anything can be known of them.
			job := r.Core.Job(1)
			if job == nil || job.Done < 30 || job.Done > 96 || deadline == model.Never && job.Done < 92 {
				continue
			}
			if out, left := r.Core.Outlook(r.Now(), 1), end.Sub(r.Now()); out.SafeBy.Sub(r.Now()) < left/3 {
				t.Errorf("with %d done and %d ms to go, it is said to be safe in %d", job.Done, left, out.SafeBy.Sub(r.Now()))
			}
		}
	}
}

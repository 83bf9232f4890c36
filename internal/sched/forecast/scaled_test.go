package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// jobWith returns a job of one task with these quantities.
func jobWith(quantities []model.Quantity, values ...float64) *model.Job {
	j := job("fit", 0)
	j.Sample = model.NewSample(quantities, 1, func(model.TaskNumber) []float64 { return values })
	return j
}

var (
	byInput = []model.Quantity{model.InputSize}
	byN     = []model.Quantity{"--n"}
	byNAndM = []model.Quantity{"--n", "--m"}
)

func TestAnEstimateThatContradictsTheRunsMeansThatTheJobHasChanged(t *testing.T) {
	for _, earlier := range []model.Duration{0, model.Second, model.Minute} {
		h := NewHistory(&model.Memory{})
		for range 8 {
			finish(h, job("train", earlier), model.Second, 1)
		}
		changed := job("train", 4*model.Hour)
		changed.Takes.Low = 3 * model.Hour
		f := h.Forecast(changed)
		near(t, "the median", quantile(h, changed, 0.5), 225*model.Minute)
		if chance := 1 - f.Task.Above(model.Hour); chance > 0.01 || !f.Basis.Changed || f.Basis.Corrected != 0 {
			t.Errorf("after estimates of %d ms, an hour is enough with chance %.2f, from %+v", earlier, chance, f.Basis)
		}
	}
}

func TestAHabitualEstimateIsCorrectedAndTheBasisSaysSo(t *testing.T) {
	h := NewHistory(&model.Memory{})
	for range 8 {
		finish(h, job("train", model.Hour), model.Minute, 1)
	}
	near(t, "the corrected estimate", h.Forecast(job("train", model.Hour)).Basis.Corrected, model.Minute)
}

func TestUnrelatedJobsDoNotShortenASweep(t *testing.T) {
	h := NewHistory(&model.Memory{})
	for range 30 {
		finish(h, job("other", 5*model.Minute), model.Second, 1)
	}
	sweep := job("sweep", model.Second)
	sweep.Tasks = 100_000
	near(t, "the span on two lanes", h.Forecast(sweep).Span(sweep.Tasks, nil, 2, 0).After(0).Quantile(0.5), 50_000*model.Second)
}

func TestUnrelatedJobsDoNotShortenANewKindOfJob(t *testing.T) {
	for name, c := range map[string]struct{ earlierWork, low model.Duration }{
		"a range after trials":          {3 * model.Millisecond, 3 * model.Hour},
		"one figure after trials":       {3 * model.Millisecond, 4 * model.Hour},
		"a range after loose estimates": {5 * model.Second, 3 * model.Hour},
	} {
		for _, runs := range []int{6, ratiosKept} {
			h := NewHistory(&model.Memory{})
			for range runs {
				finish(h, job("quick", model.Minute), c.earlierWork, 1)
			}
			other := job("other", 4*model.Hour)
			other.Takes.Low = c.low
			f := h.Forecast(other)
			if chance := 1 - f.Task.Above(model.Hour); chance > 0.01 || f.Basis.Corrected != 0 {
				t.Errorf("%s, %d of them: an hour is enough with chance %.2f, from %+v", name, runs, chance, f.Basis)
			}
		}
	}
}

func TestAFarLargerInputIsNotPromisedFromSmallOnes(t *testing.T) {
	for _, step := range []float64{0, 1000} {
		h := NewHistory(&model.Memory{})
		for i := range 8 {
			finish(h, jobWith(byInput, 1000+step*float64(i)), model.Second, 1)
		}
		near(t, "the median for a like input", quantile(h, jobWith(byInput, 1000), 0.5), model.Second)
		f := h.Forecast(jobWith(byInput, 50e9))
		if chance := 1 - f.Task.Above(20*model.Second); chance > 0.85 || f.Basis.Beyond != model.InputSize {
			t.Errorf("50 GB take 20 s with chance %.2f, from %+v", chance, f.Basis)
		}
	}
}

func TestANumberWithNoBearingDoesNotSpoilTheForecast(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	const trials = 200
	spoiled := 0
	for range trials {
		h := NewHistory(&model.Memory{})
		for n := range 8 {
			finish(h, jobWith(byN, float64(n+1)), model.Minute.Times(math.Exp(0.1*rng.NormFloat64())), 1)
		}
		if quantile(h, jobWith(byN, 123456), 0.95) > 2*model.Minute {
			spoiled++
		}
	}
	if spoiled > trials/20 {
		t.Errorf("%d of %d forecasts were spoiled", spoiled, trials)
	}
}

func TestWorkFollowsTwoArgumentsAtOnceAndAfterARestart(t *testing.T) {
	memory := model.NewMemory(nil)
	h := NewHistory(memory)
	for _, n := range []float64{1, 2, 4, 8} {
		for _, threads := range []float64{1, 2, 4} {
			finish(h, jobWith(byNAndM, n, threads), model.Minute.Times(n*n/threads), 1)
		}
	}
	lessons, err := memory.Changes()
	if err != nil {
		t.Fatal(err)
	}
	h = NewHistory(model.NewMemory(lessons))
	near(t, "the median", quantile(h, jobWith(byNAndM, 20, 2), 0.5), 200*model.Minute)
}

func TestRunsThatWereLearnedWithoutQuantitiesStillCount(t *testing.T) {
	h := NewHistory(model.NewMemory([]model.MemoryRow{
		{Table: "kinds/1", Key: "fit", Value: []byte(`{"runs":[{"work":60000},{"work":60000},{"work":60000}],"jobs":3,"tasks":3}`)},
	}))
	again := jobWith(byN, 5)
	again.Family = "fit #"
	near(t, "the median", quantile(h, again, 0.5), model.Minute)
}

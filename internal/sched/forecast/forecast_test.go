package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func job(kind model.Kind, takes model.Duration) *model.Job {
	return &model.Job{JobSpec: model.JobSpec{Kind: kind, Tasks: 1, Takes: model.Estimate{Low: takes, High: takes}}}
}

// finish shows the history a task of the job that took so long at a site of that speed.
func finish(h *History, job *model.Job, took model.Duration, speed float64) {
	site := &model.Site{SiteSpec: model.SiteSpec{Speed: speed}}
	job.Done++
	h.Observe(model.Event{Kind: model.AttemptEnded, Job: job, Attempt: &model.Attempt{
		Job: job, Task: &model.Task{Number: 1}, Worker: &model.Worker{Site: site}, Outcome: model.Done, End: model.Time(took),
	}})
}

func quantile(h *History, job *model.Job, q float64) model.Duration {
	return h.Forecast(job).Task.After(0).Quantile(q)
}

func near(t *testing.T, what string, got, want model.Duration) {
	t.Helper()
	if ratio := float64(got) / float64(want); ratio < 0.9 || ratio > 1.1 {
		t.Errorf("%s is %d ms, want about %d", what, got, want)
	}
}

func TestRunsAreScaledBySpeed(t *testing.T) {
	h := NewHistory(&model.Memory{})
	for range 10 {
		finish(h, job("fit", 0), model.Minute, 2)
	}
	near(t, "the median", quantile(h, job("fit", 0), 0.5), 2*model.Minute)
	if basis := h.Forecast(job("other", 0)).Basis; basis.Known() {
		t.Errorf("another kind has the basis %+v", basis)
	}
}

func TestEstimatesAreCorrectedByHowTheyTurnedOut(t *testing.T) {
	h := NewHistory(&model.Memory{})
	near(t, "the first median", quantile(h, job("new", model.Hour), 0.5), model.Hour)
	for range 40 {
		finish(h, job("old", 10*model.Minute), 30*model.Minute, 1)
	}
	near(t, "the later median", quantile(h, job("new", model.Hour), 0.5), 3*model.Hour)
}

func TestANewEstimateIsNotOverruledByHistory(t *testing.T) {
	h := NewHistory(&model.Memory{})
	for range 30 {
		finish(h, job("fit", 0), model.Second, 1)
	}
	if safe := quantile(h, job("fit", 10*model.Minute), 0.95); safe < 10*model.Minute {
		t.Errorf("the 95th percentile is %d ms, under the estimate", safe)
	}
}

func TestThe95thPercentileHolds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, sigma := range []float64{0.05, 0.3, 1} {
		for _, runs := range []int{5, 10, 30} {
			draw := func() model.Duration { return model.Minute.Times(math.Exp(sigma * rng.NormFloat64())) }
			const trials = 1000
			held := 0
			for range trials {
				h := NewHistory(&model.Memory{})
				for range runs {
					finish(h, job("fit", 0), draw(), 1)
				}
				if draw() <= quantile(h, job("fit", 0), 0.95) {
					held++
				}
			}
			if held < trials*92/100 {
				t.Errorf("sigma %v after %d runs: held %d times in %d", sigma, runs, held, trials)
			}
		}
	}
}

func TestATaskThatOutrunsEverythingIsExpectedToGoOn(t *testing.T) {
	rest := NewHistory(&model.Memory{}).Forecast(job("fit", model.Minute)).Task.After(model.Day)
	near(t, "the median of what is left", rest.Quantile(0.5), model.Day.Times(math.Sqrt2-1))
	if chance := rest.Within(model.Day); math.Abs(chance-0.75) > 0.001 {
		t.Errorf("the chance of ending within as long again is %v, want 0.75", chance)
	}
}

func TestHistorySurvivesARestart(t *testing.T) {
	memory := model.NewMemory(nil)
	h := NewHistory(memory)
	finish(h, job("fit", model.Minute), 3*model.Minute, 1)
	lessons, err := memory.Changes()
	if err != nil {
		t.Fatal(err)
	}
	again := NewHistory(model.NewMemory(lessons))
	if got, want := quantile(again, job("fit", model.Minute), 0.7), quantile(h, job("fit", model.Minute), 0.7); got != want {
		t.Errorf("the forecast is %d ms after a restart, and was %d", got, want)
	}
	if more, _ := memory.Changes(); len(more) > 0 {
		t.Errorf("%d rows changed again by themselves", len(more))
	}
}

func TestASweepsAverageIsRightWhateverItsShape(t *testing.T) {
	for _, long := range []int{10, 90} { // percent of tasks; the rest take no time
		h, sweep := NewHistory(&model.Memory{}), job("sweep", 0)
		sweep.Tasks = 2000
		for i := range 1000 {
			took := model.Millisecond
			if i%100 < long {
				took = 100 * model.Second
			}
			finish(h, sweep, took, 1)
		}
		near(t, "the span of 1,000 more", h.Forecast(sweep).Span(1000, nil, 1, 0).After(0).Quantile(0.5), model.Duration(long)*1000*model.Second)
	}
}

package forecast

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestACappedGrowthIsNoBasisForAPromise(t *testing.T) {
	h := NewHistory(&model.Memory{})
	for range 8 {
		finish(h, jobWith(byInput, 1000), model.Second, 1)
	}
	for size, want := range map[float64]bool{1e3: true, 50e3: true, 10e6: false, 50e9: false, 5e12: false} {
		if basis := h.Forecast(jobWith(byInput, size)).Basis; basis.Known() != want {
			t.Errorf("for %g bytes the basis is %+v, want known: %t", size, basis, want)
		}
	}
	estimated := jobWith(byInput, 50e9)
	estimated.Takes = model.Estimate{Low: model.Hour, High: model.Hour}
	if basis := h.Forecast(estimated).Basis; !basis.Known() {
		t.Errorf("with a new estimate the basis is %+v, want it known", basis)
	}
}

func TestARepeatedSweepIsWithinTheRangeOfItsRuns(t *testing.T) {
	h := NewHistory(&model.Memory{})
	sweep := job("sweep", 0)
	sweep.Tasks = 64
	sweep.Sample = model.NewSample([]model.Quantity{"{i}"}, 64, func(n model.TaskNumber) []float64 { return []float64{float64(n)} })
	again := *sweep
	again.ID++
	site := &model.Site{SiteSpec: model.SiteSpec{Speed: 1}}
	for n := range model.TaskNumber(64) {
		h.Observe(model.Event{Kind: model.AttemptEnded, Job: sweep, Attempt: &model.Attempt{
			Job: sweep, Task: &model.Task{Number: n + 1}, Worker: &model.Worker{Site: site}, Outcome: model.Done, End: model.Time(model.Second),
		}})
	}
	if beyond := h.Forecast(&again).Basis.Beyond; beyond != "" {
		t.Errorf("%s is said to be outside the range", beyond)
	}
}

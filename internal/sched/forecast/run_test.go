package forecast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// TestRestartsAgreeWithPlayingThemOut draws faults and starts the task over until it gets through.
func TestRestartsAgreeWithPlayingThemOut(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var lengths points
	lengths.addStudentT(logOf(model.Hour), 0.3, 1)
	work := lengths.dist().After(0).Sliced()
	for _, survival := range []float64{0.95, 0.7, 0.4} {
		site := Conditions{Pace: 1, Hazard: HazardOf(survival, model.Hour)}
		run := Run{Work: &work, Here: site, Elsewhere: site, RestartDelay: model.Minute}
		for _, time := range []model.Duration{model.Hour, 2 * model.Hour, 4 * model.Hour} {
			const trials = 5000
			onTime := 0.0
			for range trials {
				length, spent := work.Quantile(rng.Float64()), model.Duration(0)
				for spent+length <= time {
					uptime := model.Millis((1/math.Sqrt(1-rng.Float64()) - 1) / site.Hazard.inverseScale)
					if uptime >= length {
						onTime += 1.0 / trials
						break
					}
					spent += uptime + run.RestartDelay
				}
			}
			if got := run.Within(time); math.Abs(got-onTime) > 0.07 {
				t.Errorf("survival %v, %d ms: the chance is %.3f, and playing it out gives %.3f", survival, time, got, onTime)
			}
		}
	}
}

func TestRecentFaultsWeighMore(t *testing.T) {
	after := func(uptimes ...model.Duration) float64 {
		r, site := NewReliability(&model.Memory{}), &model.Site{State: model.SiteUp}
		r.Observe(model.Event{Kind: model.SiteChanged, Site: site})
		for _, uptime := range uptimes {
			site.Since = site.Since.Add(uptime)
			for _, site.State = range []model.SiteState{model.SiteDown, model.SiteUp} {
				r.Observe(model.Event{Kind: model.SiteChanged, Site: site})
			}
		}
		return r.Hazard(site, site.Since).Survives(model.Hour)
	}
	never, mended, ailing := after(), after(model.Hour, model.Hour, model.Day), after(model.Day, model.Hour, model.Hour)
	if never < 0.998 || never <= mended || mended <= ailing {
		t.Errorf("an hour is survived with chance %.3f without faults, %.3f after old ones and %.3f after recent ones", never, mended, ailing)
	}
}

func TestCalibrationLearnsWhatThePlanOverlooks(t *testing.T) {
	rng, memory := rand.New(rand.NewPCG(5, 6)), model.NewMemory(nil)
	c, calm, rush := NewCalibration(memory), &Features{1}, &Features{1, 2}
	if shift := c.Shift(rush); shift != 0 {
		t.Errorf("the shift is %v before any outcome", shift)
	}
	for range 1000 {
		c.Learn(0.95, calm, rng.Float64() < 0.95)
		c.Learn(0.95, rush, rng.Float64() < 0.6)
	}
	lessons, err := memory.Changes()
	if err != nil {
		t.Fatal(err)
	}
	c = NewCalibration(model.NewMemory(lessons))
	if calm, rush := Shifted(0.95, c.Shift(calm)), Shifted(0.95, c.Shift(rush)); math.Abs(calm-0.95) > 0.03 || math.Abs(rush-0.6) > 0.05 {
		t.Errorf("0.95 becomes %.3f and %.3f after a restart, want 0.95 and 0.6", calm, rush)
	}
}

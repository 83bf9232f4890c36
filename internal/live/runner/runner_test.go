package runner

import (
	"slices"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// What a runner does with real processes is tested by package drivertest.

func TestRoundTripIgnoresOutagesAndJitter(t *testing.T) {
	var trips roundTrips
	var told []model.Duration
	samples := []model.Duration{model.Hour, 10, 10, 11, 9, model.Hour, model.Minute, 12, 10, 11}
	for _, sample := range append(samples, slices.Repeat([]model.Duration{40}, mostTrips)...) {
		if takes, news := trips.add(sample); news {
			told = append(told, takes)
		}
	}
	if want := []model.Duration{10, 40}; !slices.Equal(told, want) {
		t.Errorf("told %v, want %v", told, want)
	}
}

func TestParseProgress(t *testing.T) {
	for text, want := range map[string]float64{"1/4": 0.25, "1 / 2\r\n": 0.5, "1/4\n3/4\n": 0.75, "0.5/1e1": 0.05, "0/9": 0} {
		if got, ok := parseProgress(text); !ok || got != want {
			t.Errorf("%q is %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "12", "1200/9", "1/", "0/0", "-1/2", "nan/2", "inf/inf", "half"} {
		if got, ok := parseProgress(text); ok {
			t.Errorf("%q is taken as %v", text, got)
		}
	}
}

func TestBrief(t *testing.T) {
	for _, want := range []string{"2h", "10m", "1h30m", "1m30s", "50ms", "10s", "1h0m5s"} {
		if d, err := time.ParseDuration(want); err != nil || shortDuration(d) != want {
			t.Errorf("%s is written %s, %v", want, shortDuration(d), err)
		}
	}
}

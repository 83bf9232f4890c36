package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/forecast"
	"github.com/duly-scheduler/duly/internal/sched/policy/promise"
)

func TestFitRecoversKnownWeights(t *testing.T) {
	want := forecast.Features{1, -1.5, 0.5, 0, -0.8, 0.3, 1.2, -0.4, 0, 0.7, -1, 0.2, 0.6, -0.6, 0.9, -0.2}
	rng := rand.New(rand.NewPCG(1, 2))
	samples := make([]promise.Sample, 40_000)
	for i := range samples {
		s := promise.Sample{Planned: 0.5 + 0.49*rng.Float64(), Crowding: rng.Float64(), Features: forecast.Features{1}}
		for k := 1; k < len(s.Features); k++ {
			s.Features[k] = rng.NormFloat64()
		}
		s.OnTime = rng.Float64() < forecast.Shifted(s.Planned, s.Crowding*want.Dot(&s.Features))
		samples[i] = s
	}
	got, err := fit(samples)
	if err != nil {
		t.Fatal(err)
	}
	for k := range want {
		if math.Abs(got[k]-want[k]) > 0.1 {
			t.Errorf("weight %d is %.2f, want %.2f", k, got[k], want[k])
		}
	}
}

func TestFittedWeightsExplainTheReplaysBest(t *testing.T) {
	var out strings.Builder
	if err := run(&out, nil, 3); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	var outcomes int
	var none, present, fitted float64
	scan(t, lines[0], "%d outcomes. Log loss with no weights: %f", &outcomes, &none)
	scan(t, lines[1], "present, log loss %f", &present)
	scan(t, lines[2], "fitted, log loss %f", &fitted)
	if outcomes < 1000 || fitted >= none || fitted >= present {
		t.Errorf("got\n%s", &out)
	}
}

func scan(t *testing.T, line, format string, into ...any) {
	t.Helper()
	if _, err := fmt.Sscanf(line, format, into...); err != nil {
		t.Fatalf("%q: %v", line, err)
	}
}

func TestScenariosThatTeachNothingAreRefused(t *testing.T) {
	quiet := t.TempDir()
	for name, text := range map[string]string{
		"jobs.csv":    "id,submit,runtime,cpus,estimate,deadline\n1,0,60,1,60,600\n",
		"sites.toml":  "[sites.only]\ncpus = 4\n",
		"outages.csv": "site,start,end\n",
	} {
		if err := os.WriteFile(filepath.Join(quiet, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for want, folders := range map[string][]string{"nothing to replay": nil, "jobs.csv": {t.TempDir()}, "crowded pool": {quiet}} {
		if err := run(io.Discard, folders, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

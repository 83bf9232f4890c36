package study

import (
	"testing"

	"github.com/duly-scheduler/duly/internal/sim"
)

// These tell which policy takes a study's time.

func BenchmarkGrid(b *testing.B) {
	for _, g := range []grid{usualGrid, {20, 2000, 1}, {100, 2000, bagOf}} {
		b.Run(g.String(), func(b *testing.B) { race(b, g.draw(1), ssi, dhc, easy, duly) })
	}
}

func BenchmarkLanes(b *testing.B) {
	race(b, laneScenarios[2].draw(1), append([]candidate{egEDF, easy, duly}, holeParts...)...)
}

func race(b *testing.B, scenario *sim.Scenario, candidates ...candidate) {
	for _, e := range candidates {
		b.Run(e.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := sim.Run(scenario, e.name, e.make(new(trial)), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package timeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// horizon is past the end of everything that the tests take.
const horizon = 160

// grid is a timeline kept the obvious way: what is free in each millisecond.
type grid [horizon + 1]model.Resources

type taken struct {
	Span
	need model.Resources
}

func (g *grid) add(span Span, amount model.Resources) {
	for at := max(span.Start, 0); at < span.End; at++ {
		g[at] = g[at].Plus(amount)
	}
}

func (g *grid) least(start, end model.Time) model.Resources {
	least := g[min(start, horizon)]
	for at := start; at < min(end, horizon); at++ {
		least = least.Min(g[at])
	}
	return least
}

func (g *grid) fit(earliest, latest model.Time, length model.Duration, need model.Resources) model.Time {
	for at := earliest; at <= latest; at++ {
		if g.least(at, at.Add(length)).Covers(need) {
			return at
		}
	}
	return model.Never
}

func (g *grid) holes(now model.Time, window Span, need model.Resources) (holes []Span) {
	for at := now; at <= horizon; at++ {
		switch {
		case !g[at].Covers(need):
		case len(holes) > 0 && holes[len(holes)-1].End == at:
			holes[len(holes)-1].End++
		default:
			holes = append(holes, Span{at, at + 1})
		}
	}
	if g[horizon].Covers(need) {
		holes[len(holes)-1].End = model.Never
	}
	return slices.DeleteFunc(holes, func(h Span) bool { return max(h.Start, window.Start) >= min(h.End, window.End) })
}

func TestAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 0))
		someNeed := func(cpus int) model.Resources {
			return model.Resources{CPUs: 1 + rng.IntN(cpus), Memory: model.Bytes(rng.IntN(5)), GPUs: rng.IntN(4) / 3}
		}
		someSpan := func() Span {
			start := model.Time(rng.IntN(100))
			return Span{start, start + 1 + model.Time(rng.IntN(25))}
		}
		capacity := model.Resources{CPUs: 8, Memory: 12, GPUs: 2}
		line, want := New(capacity), new(grid)
		want.add(Span{0, horizon + 1}, capacity)

		var held []taken
		for range 120 {
			if i := rng.IntN(2*len(held) + 12); i < len(held) {
				line.Give(held[i].Start, held[i].End, held[i].need)
				want.add(held[i].Span, held[i].need)
				held = slices.Delete(held, i, i+1)
			} else {
				h := taken{someSpan(), someNeed(3)}
				if h.End < 40 && rng.IntN(2) == 0 {
					h.Start = Always
				}
				line.Take(h.Start, h.End, h.need)
				want.add(h.Span, h.need.Times(-1))
				held = append(held, h)
			}

			line.Resize(capacity)
			span, need, length, now := someSpan(), someNeed(9), model.Duration(1+rng.IntN(30)), model.Time(rng.IntN(40))
			if got, want := line.Least(span.Start, span.End), want.least(span.Start, span.End); got != want {
				t.Fatalf("seed %d: Least(%v) = %v, want %v", seed, span, got, want)
			}
			var free float64
			for at := span.Start; at < span.End; at++ {
				free += float64(max(0, want[at].CPUs))
			}
			var reading Reading
			reading.Measure(line, span)
			if reading.Free != free {
				t.Fatalf("seed %d: %v has %v free CPU time, want %v", seed, span, reading.Free, free)
			}
			if got, want := line.Fit(span.Start, span.End, length, need), want.fit(span.Start, span.End, length, need); got != want {
				t.Fatalf("seed %d: Fit(%v, %d, %v) = %d, want %d", seed, span, length, need, got, want)
			}
			if got, want := slices.Collect(line.Holes(now, span, need)), want.holes(now, span, need); !slices.Equal(got, want) {
				t.Fatalf("seed %d: Holes(%d, %v, %v) = %v, want %v", seed, now, span, need, got, want)
			}
		}
	}
}

func TestCopyIsIndependent(t *testing.T) {
	one := model.Resources{CPUs: 1}
	line := New(one)
	line.Take(0, 10, one)
	var trial Timeline
	trial.CopyFrom(line)
	trial.Take(10, 20, one)
	if a, b := line.Fit(0, model.Never, 5, one), trial.Fit(0, model.Never, 5, one); a != 10 || b != 20 {
		t.Errorf("first fits are %d and %d, want 10 and 20", a, b)
	}
}

// comb returns a timeline of one CPU with n holes of a millisecond.
func comb(n int) *Timeline {
	line := New(model.Resources{CPUs: 1})
	for i := range model.Time(n) {
		line.Take(2*i+1, 2*i+2, model.Resources{CPUs: 1})
	}
	return line
}

func TestStaysBalanced(t *testing.T) {
	line := comb(10_000)
	if height, most := line.steps[line.root].height, 1.45*math.Log2(20_000); float64(height) > most {
		t.Errorf("height is %d, want at most %.0f", height, most)
	}
}

// The cost of a search in a window grows with the logarithm of the holes outside it.
func BenchmarkHolesInWindow(b *testing.B) {
	for _, n := range []int{100, 10_000, 1_000_000} {
		line := comb(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				_ = slices.Collect(line.Holes(0, Span{model.Time(n), model.Time(n + 20)}, model.Resources{CPUs: 1}))
			}
		})
	}
}

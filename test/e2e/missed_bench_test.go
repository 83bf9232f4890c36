package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// BenchmarkMissedDeadlines gives the share of deadlines that a real daemon misses under three policies, each
// with the same arrivals. Every job is a process that does a fixed amount of arithmetic and knows nothing of
// duly. The site has all the machine's CPUs, so the machine must be quiet. Each round has its own seed and
// state folder, and takes under a minute for each policy.
func BenchmarkMissedDeadlines(b *testing.B) {
	stepsPerSecond := measureArithmetic(b)
	for _, policy := range []string{"duly", "edf", "fcfs"} {
		b.Run(policy, func(b *testing.B) {
			var jobs, missed, promised, kept int
			for seed := uint64(1); b.Loop(); seed++ {
				arrivals := drawArrivals(seed, runtime.NumCPU())
				score := replayArrivals(newUserOf(b, policy, cpus(runtime.NumCPU())), arrivals, stepsPerSecond)
				roundMissed := score.Promised.Missed + score.Unpromised.Missed
				if judged := score.Promised.Met + score.Unpromised.Met + roundMissed; judged != len(arrivals) {
					b.Fatalf("only %d of %d jobs were judged: %+v", judged, len(arrivals), score)
				}
				b.Logf("seed %d: %d of %d deadlines were missed", seed, roundMissed, len(arrivals))
				jobs += len(arrivals)
				missed += roundMissed
				promised += score.Promised.Jobs
				kept += score.Promised.Met
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(jobs), "jobs")
			b.ReportMetric(100*float64(missed)/float64(jobs), "%missed")
			if promised > 0 {
				b.ReportMetric(float64(promised), "promises")
				b.ReportMetric(100*float64(kept)/float64(promised), "%kept")
			}
		})
	}
}

// arrival is one job of the benchmark. Its times are in seconds.
type arrival struct {
	kind   int
	at     float64 // This counts from the start of the round.
	median float64 // This is the usual work of its kind, which duly is given as the estimate.
	work   float64
	window float64
}

// drawArrivals draws a mix of many short jobs and a few long ones, which arrive at random.
// On two CPUs there are about 200 of them.
func drawArrivals(seed uint64, slots int) (arrivals []arrival) {
	const (
		length            = 45.0     // Jobs arrive for this many seconds.
		load              = 0.75     // The commands that submit them and the daemon take some of the rest.
		sigma             = 0.25     // This is the spread of the log-normal work within a kind.
		tightest, loosest = 2.0, 6.0 // A job's window is this many medians of its kind,
		allowance         = 0.5      // and this many seconds for submitting and starting it.
	)
	medians := []float64{0.1, 0.4, 3}
	shares := []float64{0.72, 0.23, 0.05}
	meanWork := 0.0
	for kind, median := range medians {
		meanWork += shares[kind] * median * math.Exp(sigma*sigma/2)
	}
	gap := meanWork / (float64(slots) * load)

	random := rand.New(rand.NewPCG(seed, 0))
	for at := 0.0; at < length; at += gap * random.ExpFloat64() {
		kind := 0
		for draw := random.Float64(); kind < len(shares)-1 && draw >= shares[kind]; kind++ {
			draw -= shares[kind]
		}
		median := medians[kind]
		arrivals = append(arrivals, arrival{
			kind: kind, at: at, median: median,
			work:   median * math.Exp(sigma*random.NormFloat64()),
			window: allowance + median*(tightest+(loosest-tightest)*random.Float64()),
		})
	}
	return arrivals
}

// replayArrivals submits each job at its time, and returns the score once all have ended.
func replayArrivals(u *user, arrivals []arrival, stepsPerSecond float64) api.Score {
	u.daemon()
	milliseconds := func(seconds float64) time.Duration { return time.Duration(seconds*1000) * time.Millisecond }
	start := time.Now()
	for _, job := range arrivals {
		time.Sleep(time.Until(start.Add(milliseconds(job.at))))
		u.submit("--name", fmt.Sprint("kind", job.kind), "--by", milliseconds(job.window).String(), "--takes", milliseconds(job.median).String(),
			"--", "sh", "-c", arithmetic, fmt.Sprint(int(job.work*stepsPerSecond)))
	}
	u.until("all jobs have ended", func() bool {
		time.Sleep(time.Second) // Asking more often would take CPU time from the jobs.
		return strings.TrimSpace(u.duly("ls", "--unfinished", "--json")) == "[]"
	})
	return decode[api.Score](u, u.duly("score", "--json"))
}

// arithmetic is shell that keeps one CPU busy for $0 steps.
const arithmetic = `i=0; while [ $i -lt $0 ]; do i=$((i + 1)); done`

// measureArithmetic returns how many steps this machine does in a second of CPU time.
func measureArithmetic(b *testing.B) float64 {
	const steps = 500_000
	shell := exec.Command("sh", "-c", arithmetic, fmt.Sprint(steps))
	if err := shell.Run(); err != nil {
		b.Fatal(err)
	}
	return steps / (shell.ProcessState.UserTime() + shell.ProcessState.SystemTime()).Seconds()
}

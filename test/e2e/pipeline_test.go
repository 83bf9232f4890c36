package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// writePipeline writes a chain of steps, or a fan that opens and closes, and returns the file's path. None starts for an hour.
func (u *user) writePipeline(shape string, steps int) string {
	var file, all strings.Builder
	file.WriteString("by = '30d'\nnot-before = '1h'\ntakes = '1s'\n[steps.s0]\ncommand = ['true']\nout = ['s0']\n")
	for i := 1; i < steps; i++ {
		after := fmt.Sprintf("'s%d'", i-1)
		all.WriteString(after + ",")
		if shape == "fan" && i < steps-1 {
			after = "'s0'"
		} else if shape == "fan" {
			after = all.String()
		}
		fmt.Fprintf(&file, "[steps.s%d]\ncommand = ['true']\nout = ['s%[1]d']\nafter = [%s]\n", i, after)
	}
	path := filepath.Join(u.dir, shape+".toml")
	u.check(os.WriteFile(path, []byte(file.String()), 0o600))
	return path
}

// The daemon dies as it begins to take the pipeline in, which its environment's file gives away.
func TestPipelineIsKeptWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	const steps = 300
	u := newUser(t, cpus(2))
	u.duly("daemon", "start")
	daemon, run := u.daemon(), u.start("run", "-f", u.writePipeline("fan", steps))
	u.until("the daemon has the pipeline", func() bool {
		_, err := os.Stat(filepath.Join(u.home.Environments(), "1"))
		return err == nil
	})
	u.kill(daemon)
	run.exits(0) // it asks the next daemon again, under the same key
	jobs := decode[[]shown](u, u.duly("ls", "--all", "--json"))
	if whole := u.show("1"); len(jobs) != steps+1 || whole.Tasks.Waiting != steps || !whole.Promised {
		t.Errorf("there are %d jobs, and the pipeline has %+v", len(jobs), whole.Tasks)
	}
}

// BenchmarkJobFile times `duly run -f` until its verdict, and compares the cost of a step in a long file with that in a short one.
func BenchmarkJobFile(b *testing.B) {
	for _, shape := range []string{"chain", "fan"} {
		b.Run(shape, func(b *testing.B) {
			seconds := map[int]float64{}
			for b.Loop() {
				for _, steps := range []int{1000, 10_000} {
					u := newUser(b, cpus(2))
					u.duly("daemon", "start")
					path, start := u.writePipeline(shape, steps), time.Now()
					u.duly("run", "-f", path, "--require-promise")
					seconds[steps] += time.Since(start).Seconds()
					u.check(leave(u.home))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds[10_000]/float64(b.N), "10000-s")
			b.ReportMetric(seconds[10_000]/seconds[1000], "10000/1000")
		})
	}
}

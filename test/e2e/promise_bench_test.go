package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// BenchmarkPromises counts the promises that a real daemon keeps. Jobs of three
// names arrive at random and sleep for log-normal times, so that the site can
// have more CPUs than the machine. duly starts with no history and is given no
// estimate: the jobs that it could not yet judge count among the unpromised.
// It also counts the at-risk notices that concern a job which then ends on time,
// and the missed deadlines that were warned of before they passed.
// Each round takes a minute and a half, and has its own seed and state folder.
func BenchmarkPromises(b *testing.B) {
	const (
		jobs, slots, load = 400, 16, 0.8
		sigma             = 0.5
		tightest, loosest = 1.5, 5.5 // a job's window, in medians of its kind
	)
	medians := []float64{1, 2, 4} // seconds
	gap := 0.0
	for _, median := range medians {
		gap += median * math.Exp(sigma*sigma/2) / float64(len(medians)) / (slots * load)
	}
	seconds := func(s float64) time.Duration { return time.Duration(s*1000) * time.Millisecond }

	var promised, kept, unpromised, onTime float64
	var warnings warningCounts
	for seed := uint64(1); b.Loop(); seed++ {
		random, u := rand.New(rand.NewPCG(seed, 0)), newUser(b, cpus(slots))
		u.daemon()
		var webhook chat
		webhook.reopen()
		server := httptest.NewServer(&webhook)
		b.Cleanup(server.Close)
		next := time.Now()
		for range jobs {
			kind := random.IntN(len(medians))
			takes := medians[kind] * math.Exp(sigma*random.NormFloat64())
			window := medians[kind] * (tightest + (loosest-tightest)*random.Float64())
			next = next.Add(seconds(gap * random.ExpFloat64()))
			time.Sleep(time.Until(next))
			u.submit("--name", fmt.Sprint("kind", kind), "--by", seconds(window).String(), "--notify", server.URL,
				"--", "sleep", fmt.Sprintf("%.3f", takes))
		}
		u.until("all jobs have ended", func() bool { return strings.TrimSpace(u.duly("ls", "--unfinished", "--json")) == "[]" })

		u.until("all notices have arrived", func() bool { return len(noticesOf(webhook.heard(), spec.NoticeDone)) == jobs })
		warnings.add(webhook.heard())

		score := decode[api.Score](u, u.duly("score", "--json"))
		if judged := score.Promised.Met + score.Promised.Missed + score.Unpromised.Met + score.Unpromised.Missed; judged != jobs {
			b.Fatalf("only %d jobs were judged: %+v", judged, score)
		}
		b.Logf("seed %d\n%s", seed, u.duly("score"))
		promised, kept = promised+float64(score.Promised.Jobs), kept+float64(score.Promised.Met)
		unpromised, onTime = unpromised+float64(score.Unpromised.Jobs), onTime+float64(score.Unpromised.Met)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(promised, "promises")
	b.ReportMetric(100*kept/promised, "%kept")
	b.ReportMetric(100*unpromised/(promised+unpromised), "%unpromised")
	b.ReportMetric(100*onTime/unpromised, "%unpromised-on-time")
	b.ReportMetric(warnings.sent, "at-risk-notices")
	b.ReportMetric(100*warnings.needless/warnings.sent, "%needless")
	b.ReportMetric(warnings.missed, "missed")
	b.ReportMetric(100*warnings.warned/warnings.missed, "%missed-and-warned")
}

// warningCounts compares at-risk notices with how their jobs ended.
type warningCounts struct {
	sent, needless float64 // notices, and those whose job ended on time
	missed, warned float64 // deadlines, and those with a notice before they passed
}

func (c *warningCounts) add(notices []api.Notice) {
	atRisk := noticesOf(notices, spec.NoticeAtRisk)
	c.sent += float64(len(atRisk))
	for id, done := range noticesOf(notices, spec.NoticeDone) {
		warning, warned := atRisk[id]
		if !done.Job.Finished.After(done.Job.Deadline.Time) {
			if warned {
				c.needless++
			}
			continue
		}
		c.missed++
		if warned && warning.At.Before(done.Job.Deadline.Time) {
			c.warned++
		}
	}
}

// noticesOf returns the notices of one kind by their job.
func noticesOf(notices []api.Notice, kind spec.NoticeKind) map[model.JobID]api.Notice {
	byJob := map[model.JobID]api.Notice{}
	for _, notice := range notices {
		if notice.Kind == kind {
			byJob[notice.Job.ID] = notice
		}
	}
	return byJob
}

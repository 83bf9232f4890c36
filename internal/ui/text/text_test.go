package text

import (
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestWording(t *testing.T) {
	now := time.Date(2027, 1, 15, 8, 0, 0, 0, time.FixedZone("CET", 3600))
	after := func(d time.Duration) time.Time { return now.Add(d).UTC() }
	takes := model.Estimate{Low: 20 * model.Minute, High: 40 * model.Minute}
	for _, c := range []struct{ got, want string }{
		{Chance(1), ">99%"},
		{Chance(0.9499), "94%"},
		{Chance(0.95), "95%"},
		{Chance(0.29), "29%"},
		{Chance(0), "<1%"},
		{Confidence(0.95), "95%"},
		{Confidence(0.999), "99.9%"},

		{Span(0), "0s"},
		{Span(12 * time.Millisecond), "12ms"},
		{Span(1540 * time.Millisecond), "1.5s"},
		{Span(90 * time.Second), "1m30s"},
		{Span(time.Hour - 200*time.Millisecond), "1h"},
		{Span(150*time.Minute + 10*time.Second), "2h30m"},
		{Span(51*time.Hour + 10*time.Minute), "2d3h"},
		{Relative(after(5*time.Minute), now), "in 5m"},
		{Relative(after(2069*time.Second), now), "in 34m"},
		{Relative(after(-2*time.Hour), now), "2h ago"},

		{Instant(after(9*time.Hour), now), "Fri 2027-01-15 17:00 CET"},
		{Instant(after(90*time.Second), now), "Fri 2027-01-15 08:01:30 CET"},
		{Clock(after(9*time.Hour), now), "17:00"},
		{Clock(after(day), now), "Sat 08:00"},
		{Clock(after(7*day), now), "2027-01-22 08:00"},
		{Clock(after(-day), now), "2027-01-14 08:00"},

		{By(after(time.Second), now), "10s"},
		{By(after(20*time.Minute), now), "22m"},
		{By(after(3*time.Hour), now), "3h10m"},
		{By(after(2*day), now), "2d3h"},

		{Basis(model.Basis{}), ""},
		{Basis(model.Basis{Runs: 10}), "10 earlier runs"},
		{Basis(model.Basis{Runs: 1, Takes: takes}), "1 earlier run and your estimate of 20m..40m"},
		{Reason(model.Reason{}), ""},
		{Reason(model.Reason{Cause: model.BreaksPromise, Job: 7}), "making room for it would put the promise to job 7 at risk"},

		{Printable("größe \"a\" \\ \x1b[2J\n\xff\u202e"), `größe "a" \ \x1b[2J\n\xff\u202e`},
		{Command([]string{"echo", "a b", "", "$x"}), `echo 'a b' '' '$x'`},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

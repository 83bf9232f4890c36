package text

import (
	"fmt"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	century = 36525 * day
	nearby  = 10 * time.Minute // further off than this, seconds are noise
)

var units = []struct {
	size time.Duration
	name string
}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}

// Span returns a length of time in its two largest units, as in "2h30m". Flags
// accept what it returns.
func Span(d time.Duration) string {
	d = d.Abs()
	switch {
	case d == 0:
		return "0s"
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < 10*time.Second:
		return d.Round(100 * time.Millisecond).String()
	}
	d = d.Round(grain(d))
	var span strings.Builder
	for _, unit := range units {
		if d >= unit.size {
			fmt.Fprintf(&span, "%d%s", d/unit.size, unit.name)
			d %= unit.size
		}
	}
	return span.String()
}

// Seconds is Span for a number of seconds, which may be more than a Duration holds.
func Seconds(seconds float64) string {
	if seconds > century.Seconds() {
		return fmt.Sprintf("%.0fd", seconds/day.Seconds())
	}
	return Span(time.Duration(seconds * float64(time.Second)))
}

// grain returns the smallest unit that Span shows of d.
func grain(d time.Duration) time.Duration {
	for i, unit := range units[:len(units)-1] {
		if d >= unit.size {
			return units[i+1].size
		}
	}
	return time.Second
}

// Roughly is Span for a forecast or a distance, which needs no fine detail.
func Roughly(d time.Duration) string {
	if d.Abs() < nearby {
		return Span(d.Round(time.Second))
	}
	return Span(d.Round(time.Minute))
}

// Relative returns how far t is from now, as in "in 5m" and "2h ago".
func Relative(t, now time.Time) string {
	switch d := t.Sub(now).Round(time.Second); {
	case d > 0:
		return "in " + Roughly(d)
	case d < 0:
		return Roughly(d) + " ago"
	default:
		return "now"
	}
}

// Instant spells t out in now's zone, so that a user can check what duly understood.
func Instant(t, now time.Time) string {
	t = t.In(now.Location())
	return t.Format("Mon 2006-01-02 " + timeOfDay(t, now) + " MST")
}

// Clock returns t in now's zone, with only as much of the date as tells it from now.
func Clock(t, now time.Time) string {
	t = t.In(now.Location())
	switch {
	case t.Format(time.DateOnly) == now.Format(time.DateOnly):
		return t.Format(timeOfDay(t, now))
	case t.After(now) && t.Sub(now) < 6*day:
		return t.Format("Mon 15:04")
	default:
		return t.Format("2006-01-02 15:04")
	}
}

// timeOfDay returns the layout for t's time of day.
func timeOfDay(t, now time.Time) string {
	if t.Sub(now).Abs() < nearby {
		return time.TimeOnly
	}
	return "15:04"
}

// By returns a value for --by that reaches safeBy with a little room. It counts
// from now, so it is as good when pasted a while later. It returns "" for a time
// that is too far off to count to.
func By(safeBy, now time.Time) string {
	need := max(safeBy.Sub(now), 0)
	if need > century {
		return ""
	}
	need += need/20 + 5*time.Second
	step := max(grain(need), 5*time.Second)
	switch {
	case need > time.Hour && need < day:
		step = 5 * time.Minute
	case need > time.Minute && need <= time.Hour:
		step = time.Minute
	}
	return Span(need.Truncate(step) + step)
}

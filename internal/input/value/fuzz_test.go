package value_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func seed(f *testing.F, inputs ...string) {
	for _, s := range inputs {
		f.Add(s)
	}
}

// fuzzNow is a moment in 2027, on clocks that change in one of several ways.
func fuzzNow(t *testing.T, minute uint32) time.Time {
	zones := []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "UTC"}
	zone, err := time.LoadLocation(zones[minute%4])
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2027, 1, 1, 0, int(minute%(365*24*60)), 0, 0, time.UTC).In(zone)
}

// A time lies ahead, within the limit, and means the same when written in full.
func FuzzTime(f *testing.F) {
	for i, s := range []string{"17:00", "5pm", "tomorrow 02:30", "fri 09:00", "2028-01-15 08:00", "2028-01-15T08:00:00+01:00", "2h30m", "in 2 days", "15 jan", "noon utc"} {
		f.Add(s, uint32(123_000+i))
	}
	f.Fuzz(func(t *testing.T, s string, minute uint32) {
		now := fuzzNow(t, minute)
		got, err := value.ParseTime(s, now)
		if err != nil {
			return
		}
		if ahead := got.Sub(now); ahead <= 0 || ahead.Milliseconds() > int64(value.MaxDuration) {
			t.Fatalf("%q at %v is %v", s, now, got)
		}
		if again, err := value.ParseTime(got.Format(time.RFC3339Nano), now); err != nil || !again.Equal(got) {
			t.Fatalf("%q is %v, which reads back as %v, %v", s, got, again, err)
		}
	})
}

// A length of time is in range, and the same in milliseconds.
func FuzzDuration(f *testing.F) {
	seed(f, "90m", "2h30m", "1.5 days", "1-02:00:00", "01:30:00", "20m..40m", "1 hour, and 5 min", "0.4ms")
	f.Fuzz(func(t *testing.T, s string) {
		got, err := value.ParseEstimate(s)
		if err != nil {
			return
		}
		if got.Low <= 0 || got.Low > got.High || got.High > value.MaxDuration {
			t.Fatalf("%q is %+v", s, got)
		}
		if again, err := value.ParseEstimate(fmt.Sprintf("%dms..%dms", int64(got.Low), int64(got.High))); err != nil || again != got {
			t.Fatalf("%q is %+v, which reads back as %+v, %v", s, got, again, err)
		}
	})
}

// A size is in range, and the same in bytes.
func FuzzSize(f *testing.F) {
	seed(f, "4G", "512MiB", "1.5 gb", ".1k", "0", "3p")
	f.Fuzz(func(t *testing.T, s string) {
		got, err := value.ParseSize(s)
		if err != nil {
			return
		}
		if again, err := value.ParseSize(fmt.Sprintf("%db", int64(got))); got < 0 || got >= model.AnyMemory || err != nil || again != got {
			t.Fatalf("%q is %d, which reads back as %d, %v", s, got, again, err)
		}
	})
}

// The next run lies ahead, with none before it, and its deadline lies further.
func FuzzCron(f *testing.F) {
	for i, s := range []string{"30 2 * * *", "*/15 * * * mon-fri", "0 0 29 2 *", "@weekly", "0 9-17/2 1,15 jan-jun 0"} {
		f.Add(s, "06:00", uint32(123_000+i))
	}
	f.Fuzz(func(t *testing.T, line, by string, minute uint32) {
		at := fuzzNow(t, minute)
		tt, err := value.ParseTimetable(spec.Recurrence{Cron: line, Zone: at.Location().String(), By: by})
		if err != nil {
			return
		}
		now := model.Time(at.UnixMilli())
		if next := tt.Next(now); next <= now || tt.Next(next-1) != next || tt.Next((now+next)/2) != next || tt.Deadline(next) <= next {
			t.Fatalf("%q by %q, at %v: next at %v, due at %v", line, by, at, time.UnixMilli(int64(next)), time.UnixMilli(int64(tt.Deadline(next))))
		}
	})
}

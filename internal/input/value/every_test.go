package value

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func TestRunsAndTheirDeadlines(t *testing.T) {
	const berlin, layout = "Europe/Berlin", "Jan 2 15:04 -07"
	for name, c := range map[string]struct {
		spec.Recurrence
		after string
		want  []string // each run, and its deadline
	}{
		"a short night": {spec.Recurrence{Cron: "0 22 * * *", Zone: berlin, By: "06:00"}, "2027-03-27T12:00:00Z",
			[]string{"Mar 27 22:00 +01, Mar 28 06:00 +02", "Mar 28 22:00 +02, Mar 29 06:00 +02"}},
		"hours are hours": {spec.Recurrence{Cron: "0 22 * * *", Zone: berlin, By: "8h"}, "2027-03-27T12:00:00Z", []string{"Mar 27 22:00 +01, Mar 28 07:00 +02"}},
		"skipped": {spec.Recurrence{Cron: "30 2 * * *", Zone: berlin}, "2027-03-27T00:00:00Z",
			[]string{"Mar 27 02:30 +01", "Mar 28 03:00 +02", "Mar 29 02:30 +02"}},
		"doubled":                            {spec.Recurrence{Cron: "30 2 * * *", Zone: berlin}, "2027-10-30T12:00:00Z", []string{"Oct 31 02:30 +02", "Nov 1 02:30 +01"}},
		"from within the second two o'clock": {spec.Recurrence{Cron: "30 2 * * *", Zone: berlin}, "2027-10-31T01:10:00Z", []string{"Nov 1 02:30 +01"}},
		"a skipped deadline":                 {spec.Recurrence{Cron: "0 22 * * *", Zone: berlin, By: "2:30am"}, "2027-03-27T12:00:00Z", []string{"Mar 27 22:00 +01, Mar 28 03:00 +02"}},
		"a doubled deadline":                 {spec.Recurrence{Cron: "0 22 * * *", Zone: berlin, By: "02:30"}, "2027-10-30T12:00:00Z", []string{"Oct 30 22:00 +02, Oct 31 02:30 +02"}},
		"hourly in autumn": {spec.Recurrence{Cron: "@hourly", Zone: berlin, By: "02:30"}, "2027-10-30T23:30:00Z",
			[]string{"Oct 31 02:00 +02, Oct 31 02:30 +02", "Oct 31 02:00 +01, Oct 31 02:30 +01", "Oct 31 03:00 +01, Nov 1 02:30 +01"}},
		"hourly in spring":   {spec.Recurrence{Cron: "30 * * * *", Zone: berlin}, "2027-03-28T00:00:00Z", []string{"Mar 28 01:30 +01", "Mar 28 03:30 +02"}},
		"a skipped midnight": {spec.Recurrence{Cron: "@DAILY", Zone: "America/Havana"}, "2027-03-13T12:00:00Z", []string{"Mar 14 01:00 -04", "Mar 15 00:00 -04"}},
		"day or weekday": {spec.Recurrence{Cron: " 0 9 13 * Fri ", Zone: "UTC", By: "Mon 9am"}, "2027-01-09T00:00:00Z",
			[]string{"Jan 13 09:00 +00, Jan 18 09:00 +00", "Jan 15 09:00 +00, Jan 18 09:00 +00"}},
		"sunday as 7": {spec.Recurrence{Cron: "0 9 * * 7", Zone: "UTC", By: "tomorrow"}, "2027-01-09T00:00:00Z", []string{"Jan 10 09:00 +00, Jan 11 23:59 +00"}},
		"a leap day":  {spec.Recurrence{Cron: "0 0 29 2 *", Zone: "UTC"}, "2096-03-01T00:00:00Z", []string{"Feb 29 00:00 +00"}},
	} {
		t.Run(name, func(t *testing.T) {
			table, err := ParseTimetable(c.Recurrence)
			if err != nil {
				t.Fatal(err)
			}
			spell := func(at model.Time) string { return time.UnixMilli(int64(at)).In(table.zone).Format(layout) }
			after, _ := time.Parse(time.RFC3339, c.after)
			var got []string
			for at := table.Next(model.Time(after.UnixMilli())); len(got) < len(c.want); at = table.Next(at) {
				got = append(got, spell(at))
				if table.Deadline(at) != model.Never {
					got[len(got)-1] += ", " + spell(table.Deadline(at))
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestBadRecurrences(t *testing.T) {
	for r, want := range map[spec.Recurrence]string{
		{Cron: "", Zone: "UTC"}:                               "is not a schedule",
		{Cron: "0 22 * *", Zone: "UTC"}:                       "found 4",
		{Cron: "0 24 * * *", Zone: "UTC"}:                     "24",
		{Cron: "0 0 30 2 *", Zone: "UTC"}:                     "never comes",
		{Cron: "@every 1h", Zone: "UTC"}:                      "no time on the clock",
		{Cron: "@reboot", Zone: "UTC"}:                        "is not a schedule",
		{Cron: "TZ=UTC 0 22 * * *", Zone: "UTC"}:              "--tz",
		{Cron: "@daily", Zone: "Berlin"}:                      "not a time zone",
		{Cron: "@daily", Zone: "Local"}:                       "not a time zone",
		{Cron: "@daily", Zone: ""}:                            "not a time zone",
		{Cron: "@daily", Zone: "UTC", By: "2027-01-15 08:00"}: "does not recur",
		{Cron: "@daily", Zone: "UTC", By: "today 08:00"}:      "does not recur",
		{Cron: "@daily", Zone: "UTC", By: "08:00 utc"}:        "does not recur",
		{Cron: "@daily", Zone: "UTC", By: "now"}:              "does not recur",
		{Cron: "@daily", Zone: "UTC", By: "6"}:                "ambiguous",
	} {
		if _, err := ParseTimetable(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", r, err, want)
		}
	}
}

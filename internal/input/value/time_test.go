package value_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

// printed makes a parser fit examples.check.
func printed[T any](parse func(string) (T, error)) func(string) (string, error) {
	return func(s string) (string, error) {
		value, err := parse(s)
		return fmt.Sprint(value), err
	}
}

// inBerlin reads times as of a moment there. In 2027 its clocks go forward on
// 28 March and back on 31 October.
func inBerlin(t *testing.T, now string, parse func(string, time.Time) (time.Time, error)) func(string) (string, error) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	from, err := time.ParseInLocation("2006-01-02 15:04", now, zone)
	if err != nil {
		t.Fatal(err)
	}
	return func(s string) (string, error) {
		instant, err := parse(s, from)
		return instant.Format(time.DateTime + " MST"), err
	}
}

const wednesdayNoon = "2027-01-13 12:00"

func TestDeadlines(t *testing.T) {
	spectest.Examples{
		"17:00":                "2027-01-13 17:00:00 CET",
		"5PM":                  "2027-01-13 17:00:00 CET",
		"5.30 p.m.":            "2027-01-13 17:30:00 CET",
		"08:00":                "2027-01-14 08:00:00 CET",
		"noon":                 "2027-01-14 12:00:00 CET",
		"12am":                 "2027-01-14 00:00:00 CET",
		"midnight":             "2027-01-14 00:00:00 CET",
		"Tomorrow  08:00":      "2027-01-14 08:00:00 CET",
		"9am on Friday":        "2027-01-15 09:00:00 CET",
		"wed 09:00":            "2027-01-20 09:00:00 CET",
		"fri":                  "2027-01-15 23:59:59 CET",
		"2027-01-15 08:00":     "2027-01-15 08:00:00 CET",
		"2027-01-15T08:00:00Z": "2027-01-15 09:00:00 CET",
		"17:00 UTC":            "2027-01-13 18:00:00 CET",
		"Jan 15th, 8am":        "2027-01-15 08:00:00 CET",
		"15.01.2027 08:00":     "2027-01-15 08:00:00 CET",
		"1/15 08:00":           "2027-01-15 08:00:00 CET",
		"90m":                  "2027-01-13 13:30:00 CET",
		"in 2 hours":           "2027-01-13 14:00:00 CET",
		"1-02:00:00":           "2027-01-14 14:00:00 CET",

		"today 09:00":      "!is in the past",
		"jan 12":           "!is in the past",
		"now":              "!is in the past",
		"03/04":            `!"2027-03-04 23:59" or "2027-04-03 23:59"`,
		"next fri 9am":     `!"2027-01-15 09:00" or "2027-01-22 09:00"`,
		"5":                "!5:00 for the time of day, or 5m or 5h",
		"17.10":            "!is not a time",
		"25:00":            "!is not on the clock",
		"13pm":             "!is not on the clock",
		"2027-02-30 08:00": "!is not a day of the calendar",
		"2207-01-15":       "!check the year",
		"":                 "!is not a time",
	}.Check(t, inBerlin(t, wednesdayNoon, value.ParseTime))
}

func TestStarts(t *testing.T) {
	spectest.Examples{
		"now": "2027-01-13 12:00:00 CET",
		"fri": "2027-01-15 00:00:00 CET",
	}.Check(t, inBerlin(t, wednesdayNoon, value.ParseStart))
}

func TestTimesAroundAChangeOfTheClocks(t *testing.T) {
	spectest.Examples{
		"01:59": "2027-03-28 01:59:00 CET",
		"02:30": `!is skipped on 2027-03-28, when the clocks go forward; write "2027-03-28 01:30" or "2027-03-28 03:30"`,
		"03:00": "2027-03-28 03:00:00 CEST",
		"1d":    "2027-03-28 13:00:00 CEST",
	}.Check(t, inBerlin(t, "2027-03-27 12:00", value.ParseTime))
	spectest.Examples{"02:30": "2027-03-29 02:30:00 CEST"}.Check(t, inBerlin(t, "2027-03-28 12:00", value.ParseTime))
	spectest.Examples{
		"02:30":                     "!write 2027-10-31T02:30:00+02:00 or 2027-10-31T02:30:00+01:00",
		"2027-10-31T02:30:00+01:00": "2027-10-31 02:30:00 CET",
		"03:00":                     "2027-10-31 03:00:00 CET",
	}.Check(t, inBerlin(t, "2027-10-30 12:00", value.ParseTime))
}

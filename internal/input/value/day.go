package value

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/spec/wording"
)

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})$`)
	yearLast  = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})(?:[-/.](\d{4})?)?$`)
	dayMonth  = regexp.MustCompile(`^(\d{1,2})(?:st|nd|rd|th|\.)?[ -]([a-z]+)\.?(?:,?[ -](\d{4}))?$`)
	monthDay  = regexp.MustCompile(`^([a-z]+)\.? (\d{1,2})(?:st|nd|rd|th)?(?:,? (\d{4}))?$`)

	errAmbiguousDay = errors.New("is ambiguous")
	errNoSuchDay    = errors.New("is not a day of the calendar; write the date like 2027-01-15")
)

// parseDay returns the successive days that words may stand for, each as its
// 00:00 in UTC. clock is used only in the choices that an error offers.
func parseDay(words string, now time.Time, clock time.Duration) ([]time.Time, error) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	switch words {
	case "":
		return []time.Time{today, today.Add(oneDay)}, nil
	case "today":
		return []time.Time{today}, nil
	case "tomorrow":
		return []time.Time{today.Add(oneDay)}, nil
	case "yesterday":
		return []time.Time{today.Add(-oneDay)}, nil
	}
	name, next := strings.CutPrefix(strings.TrimPrefix(words, "this "), "next ")
	for ahead := range 7 {
		day := today.AddDate(0, 0, ahead)
		if !abbreviates(name, day.Weekday()) {
			continue
		}
		if next && ahead > 0 {
			return nil, ambiguous(day, day.AddDate(0, 0, 7), clock)
		} else if next {
			day = day.AddDate(0, 0, 7)
		}
		return []time.Time{day, day.AddDate(0, 0, 7)}, nil
	}
	day, err := parseDate(words, today, clock)
	return []time.Time{day}, err
}

func parseDate(words string, today time.Time, clock time.Duration) (time.Time, error) {
	if m := yearFirst.FindStringSubmatch(words); m != nil {
		return date(today, m[1], m[2], m[3])
	}
	if m := dayMonth.FindStringSubmatch(words); m != nil {
		return date(today, m[3], m[2], m[1])
	}
	if m := monthDay.FindStringSubmatch(words); m != nil {
		return date(today, m[3], m[1], m[2])
	}
	m := yearLast.FindStringSubmatch(words)
	if m == nil || BareNumber.MatchString(words) { // 17.10 may as well be a time of day.
		return time.Time{}, errNotATime
	}
	monthFirst, errMonth := date(today, m[3], m[1], m[2])
	dayFirst, errDay := date(today, m[3], m[2], m[1])
	switch {
	case errMonth != nil:
		return dayFirst, errDay
	case errDay != nil, dayFirst.Equal(monthFirst):
		return monthFirst, nil
	default:
		return time.Time{}, ambiguous(monthFirst, dayFirst, clock)
	}
}

// date returns a day of the calendar. With no year it is the next such day, or one
// in the last month: yesterday's date is more likely a mistake than a day next year.
func date(today time.Time, year, month, day string) (time.Time, error) {
	m, d := time.Month(wording.Digits(month)), int(wording.Digits(day))
	for named := time.January; named <= time.December; named++ {
		if abbreviates(month, named) {
			m = named
		}
	}
	if m == 0 {
		return time.Time{}, errNotATime
	}
	y := int(wording.Digits(year))
	if year == "" {
		y = today.Year() - 1
		for time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Before(today.AddDate(0, -1, 0)) {
			y++
		}
	}
	t := time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
	if t.Month() != m || t.Day() != d {
		return time.Time{}, errNoSuchDay
	}
	return t, nil
}

// abbreviates reports whether word is a weekday's or month's name, or at least three letters of it.
func abbreviates(word string, name fmt.Stringer) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name.String()), word)
}

func ambiguous(one, other time.Time, clock time.Duration) error {
	return fmt.Errorf("%w; write %q or %q", errAmbiguousDay, one.Add(clock).Format(wallLayout), other.Add(clock).Format(wallLayout))
}

package value

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // $TZ must work on a machine without zone files.

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

const (
	oneDay     = 24 * time.Hour
	wallLayout = "2006-01-02 15:04"
	clockForms = `(noon|midnight|\d{1,2}(?:[:.]\d\d){0,2} ?[ap]\.?m\.?|\d{1,2}(?::\d\d){1,2})`
)

var (
	fromNow     = regexp.MustCompile(`^(?:in |now ?\+ ?|\+)(.+)$|^(.+) from now$`)
	daysAndTime = regexp.MustCompile(`^\d+-\d+:[\d:]+$`)
	isoJoint    = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)t`)
	clockLast   = regexp.MustCompile(`^(?:(.+?),? )??(?:at )?` + clockForms + `$`)
	clockFirst  = regexp.MustCompile(`^(?:at )?` + clockForms + `,? (?:on )?(.+)$`)
	clockParts  = regexp.MustCompile(`^(\d+)(?:[:.](\d\d))?(?:[:.](\d\d))? ?([ap])?`)

	errNotATime = errors.New("is not a time; write it like 17:00, 5pm, tomorrow 08:00, fri 09:00, 2027-01-15 08:00 or 2h30m")
)

// ParseTime reads a future instant, such as a deadline, in now's zone: "17:00",
// "fri 9am", "2027-01-15 08:00", RFC 3339, or from now, "2h30m". A time or
// weekday alone is its next occurrence, and a day with no time is its last
// second. A past, skipped, doubled or ambiguous time is refused with the choices.
func ParseTime(s string, now time.Time) (time.Time, error) {
	return parseTime(s, now, oneDay-time.Second)
}

// ParseStart is ParseTime for when something may begin: a day with no time is
// its first instant, and "now" is allowed.
func ParseStart(s string, now time.Time) (time.Time, error) {
	if words := Normalize(s); words == "now" || words == "today" {
		return now, nil
	}
	return parseTime(s, now, 0)
}

func parseTime(s string, now time.Time, defaultClock time.Duration) (time.Time, error) {
	words := Normalize(s)
	if length, ok := cutFromNow(words); ok {
		d, err := ParseDuration(length)
		if err != nil {
			return time.Time{}, err
		}
		return now.Add(time.Duration(d) * time.Millisecond), nil
	}
	t, err := parseInstant(words, now, defaultClock)
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("%s %w", wording.Quote(s), err)
	case !t.After(now):
		return time.Time{}, fmt.Errorf("%s is in the past: it is now %s; give a later time, such as %q or 2h",
			wording.Quote(s), now.Format(wallLayout+":05 MST"), "tomorrow "+t.In(now.Location()).Format("15:04"))
	case t.Sub(now).Milliseconds() > int64(MaxDuration):
		return time.Time{}, fmt.Errorf("%s is further off than the limit of %d days; check the year", wording.Quote(s), MaxDuration/model.Day)
	}
	return t.In(now.Location()), nil
}

// cutFromNow returns the length of time in words that count from now.
func cutFromNow(words string) (string, bool) {
	if m := fromNow.FindStringSubmatch(words); m != nil {
		return m[1] + m[2], true
	}
	_, ok := sumUnits(words)
	return words, ok || daysAndTime.MatchString(words)
}

// parseInstant reads a day, a time of day or both. clock is the time of a day that has none.
// An error lacks its subject, as in "is not a time", so the caller puts the quoted value before it.
func parseInstant(words string, now time.Time, clock time.Duration) (time.Time, error) {
	words = isoJoint.ReplaceAllString(words, "$1 ")
	for _, layout := range []string{":05Z07:00", "Z07:00", ":05 Z07:00", " Z07:00", ":05Z0700", ":05 Z0700", " Z0700"} {
		if t, err := time.Parse(wallLayout+layout, strings.ToUpper(words)); err == nil {
			return t, nil
		}
	}
	switch rest, inUTC := strings.CutSuffix(words, " utc"); {
	case inUTC:
		words = rest
		now = now.UTC()
	case words == "now":
		return now, nil
	case words == "":
		return time.Time{}, errNotATime
	case BareNumber.MatchString(words):
		if hour := wording.Digits(words); hour < 24 && !strings.Contains(words, ".") {
			return time.Time{}, fmt.Errorf("is ambiguous; write %[1]s:00 for the time of day, or %[1]sm or %[1]sh from now", words)
		}
	}
	dayWords, clockWords := cutClock(words)
	if clockWords != "" {
		var err error
		if clock, err = parseClock(clockWords); err != nil {
			return time.Time{}, err
		}
	}
	days, err := parseDay(dayWords, now, clock)
	if err != nil {
		return time.Time{}, err
	}
	return firstAfter(now, days, clock)
}

// cutClock divides words into those for the day and those for the time of day. Either may be empty.
func cutClock(words string) (day, clock string) {
	if m := clockLast.FindStringSubmatch(words); m != nil {
		return m[1], m[2]
	}
	if m := clockFirst.FindStringSubmatch(words); m != nil {
		return m[2], m[1]
	}
	return words, ""
}

// parseClock returns what a clock shows, counted from 00:00. Midnight ends its day.
func parseClock(words string) (time.Duration, error) {
	switch words {
	case "noon":
		return 12 * time.Hour, nil
	case "midnight", "24:00", "24:00:00":
		return oneDay, nil
	}
	m := clockParts.FindStringSubmatch(words)
	hour, minute, second, half := int(wording.Digits(m[1])), int(wording.Digits(m[2])), int(wording.Digits(m[3])), m[4]
	if hour > 23 || minute > 59 || second > 59 || half != "" && (hour < 1 || hour > 12) {
		return 0, errors.New("is not on the clock; write 00:00 to 23:59, or 1 to 12 with am or pm")
	}
	if half != "" {
		hour %= 12
	}
	if half == "p" {
		hour += 12
	}
	return time.Duration((hour*60+minute)*60+second) * time.Second, nil
}

// firstAfter returns the instant at which the clocks of now's zone show clock
// on the first of days where that is still to come, or else on the last.
func firstAfter(now time.Time, days []time.Time, clock time.Duration) (time.Time, error) {
	var wall time.Time
	var readings [2]time.Time
	for _, day := range days {
		wall = day.Add(clock)
		// A change of the clocks gives two readings, by the offsets before and after it.
		for i, near := range []time.Time{wall.Add(-oneDay), wall.Add(oneDay)} {
			_, offset := near.In(now.Location()).Zone()
			readings[i] = wall.Add(-time.Duration(offset) * time.Second).In(now.Location())
		}
		if shows(readings[0], wall) != shows(readings[1], wall) {
			if shows(readings[0], wall) {
				readings[1] = readings[0]
			}
			readings[0] = readings[1]
		}
		if readings[0].After(now) || readings[1].After(now) {
			break
		}
	}
	first, second := readings[0], readings[1]
	switch {
	case first.Equal(second), !first.After(now) && !second.After(now):
		return first, nil
	case shows(first, wall):
		return time.Time{}, fmt.Errorf("happens twice on %s, when the clocks go back; write %s or %s",
			wall.Format(time.DateOnly), first.Format(time.RFC3339), second.Format(time.RFC3339))
	default:
		return time.Time{}, fmt.Errorf("is skipped on %s, when the clocks go forward; write %q or %q",
			wall.Format(time.DateOnly), second.Format(wallLayout), first.Format(wallLayout))
	}
}

// shows reports whether the clocks at t show wall, which is held as UTC.
func shows(t, wall time.Time) bool { return t.Format(time.DateTime) == wall.Format(time.DateTime) }

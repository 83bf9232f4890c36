package value

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// MaxDuration is the longest length of time that may be written.
const MaxDuration = 3650 * model.Day

const decimal = `(\d+(?:\.\d+)?|\.\d+)`

var (
	// BareNumber matches a number without a sign or a unit.
	BareNumber    = regexp.MustCompile(`^` + decimal + `$`)
	durationPart  = regexp.MustCompile(`^` + decimal + ` ?([a-z]+)(?:,? (?:and )?)?`)
	slurmDuration = regexp.MustCompile(`^(?:(\d+)-)?(\d+):([0-5]\d)(?::([0-5]\d))?$`)
)

// ParseDuration reads a positive length of time: "90m", "2h30m", "1.5 days",
// or Slurm's "1-02:00:00" and "01:30:00".
func ParseDuration(s string) (model.Duration, error) {
	d, err := ParseDurationOrZero(s)
	if err == nil && d == 0 {
		return 0, fmt.Errorf("%s is no time at all; give at least 1ms", wording.Quote(s))
	}
	return d, err
}

// ParseDurationOrZero is ParseDuration that also takes 0.
func ParseDurationOrZero(s string) (model.Duration, error) {
	words := Normalize(s)
	seconds, ok := sumUnits(words)
	switch m := slurmDuration.FindStringSubmatch(words); {
	case ok, words == "0":
	case BareNumber.MatchString(words):
		return 0, fmt.Errorf("%s has no unit; write %[2]ss, %[2]sm or %[2]sh", wording.Quote(s), words)
	case m == nil:
		return 0, fmt.Errorf("%s is not a length of time; write it like 90s, 2h30m, 2d or 1-02:00:00", wording.Quote(s))
	case m[1] == "" && m[4] == "":
		return 0, fmt.Errorf("%s is ambiguous; write %[2]sh%[3]sm or %[2]sm%[3]ss", wording.Quote(s), m[2], m[3])
	default:
		seconds = ((wording.Digits(m[1])*24+wording.Digits(m[2]))*60+wording.Digits(m[3]))*60 + wording.Digits(m[4])
	}
	if seconds > MaxDuration.Seconds() {
		return 0, fmt.Errorf("%s is longer than the limit of %dd", wording.Quote(s), MaxDuration/model.Day)
	}
	return model.Seconds(seconds), nil
}

// sumUnits adds up parts such as "2h" and "30 min". Each unit must be smaller
// than the one before, which catches mistakes such as "1m30m".
func sumUnits(words string) (seconds float64, ok bool) {
	last := model.Forever
	for words != "" {
		m := durationPart.FindStringSubmatch(words)
		if m == nil {
			return 0, false
		}
		unit := timeUnit(m[2])
		if unit == 0 || unit >= last {
			return 0, false
		}
		seconds += wording.Digits(m[1]) * unit.Seconds()
		words = words[len(m[0]):]
		last = unit
	}
	return seconds, last != model.Forever
}

func timeUnit(name string) model.Duration {
	switch name {
	case "ms":
		return model.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return model.Second
	case "m", "min", "mins", "minute", "minutes":
		return model.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return model.Hour
	case "d", "day", "days":
		return model.Day
	case "w", "week", "weeks":
		return 7 * model.Day
	}
	return 0
}

// ParseEstimate reads one task's run time: "30m" or "20m..40m".
func ParseEstimate(s string) (model.Estimate, error) {
	first, last, isRange := strings.Cut(s, "..")
	if !isRange {
		d, err := ParseDuration(s)
		if err != nil {
			return model.Estimate{}, fmt.Errorf("%w; a range is written 20m..40m", err)
		}
		return model.Estimate{Low: d, High: d}, nil
	}
	if strings.HasPrefix(last, ".") {
		return model.Estimate{}, fmt.Errorf("%s has too many dots; a range is written 20m..40m", wording.Quote(s))
	}
	low, err := ParseDuration(first)
	if err != nil {
		return model.Estimate{}, fmt.Errorf("in the range %s, %w", wording.Quote(s), err)
	}
	high, err := ParseDuration(last)
	if err != nil {
		return model.Estimate{}, fmt.Errorf("in the range %s, %w", wording.Quote(s), err)
	}
	if low > high {
		return model.Estimate{}, fmt.Errorf("%s runs backwards; write %s..%s", wording.Quote(s), Normalize(last), Normalize(first))
	}
	return model.Estimate{Low: low, High: high}, nil
}

// Normalize returns s in lower case, with one space between its words.
func Normalize(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), " ") }

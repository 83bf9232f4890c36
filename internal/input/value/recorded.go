package value

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/duly-scheduler/duly/internal/spec/wording"
)

var (
	hasYear       = regexp.MustCompile(`\d{4}`)
	hasShortYear  = regexp.MustCompile(`^\d{1,2}[-/.]\w{1,3}[-/.]\d\d\b`)
	partOfSecond  = regexp.MustCompile(`^(.*\d:\d\d:\d\d)[.,](\d+)(.*)$`)
	recordedForms = []string{"2006-01-02T15:04:05", time.DateTime, time.RFC3339}
)

// ParseRecorded reads an instant from a log, spelled as for ParseTime but with
// its year. One without a zone is in UTC, so that a log means the same everywhere.
func ParseRecorded(s string) (time.Time, error) {
	for _, layout := range recordedForms {
		if t, err := time.Parse(layout, s); err == nil {
			return t, nil
		}
	}
	words, fraction := Normalize(s), 0.0
	if m := partOfSecond.FindStringSubmatch(words); m != nil {
		words, fraction = m[1]+m[3], wording.Digits("."+m[2])
	}
	if hasShortYear.MatchString(words) {
		return time.Time{}, fmt.Errorf("%s is a date without a four-digit year; write it like 2027-01-15 08:00:00", wording.Quote(s))
	}
	t, err := parseInstant(words, time.Time{}, 0)
	switch {
	case errors.Is(err, errAmbiguousDay):
		return time.Time{}, fmt.Errorf("the date %s %w", wording.Quote(s), err)
	case err != nil, !hasYear.MatchString(words), t.Year() < 1000:
		return time.Time{}, fmt.Errorf("%s is not a date; write it like 2027-01-15 08:00:00", wording.Quote(s))
	}
	return t.Add(time.Duration(fraction * float64(time.Second))), nil
}

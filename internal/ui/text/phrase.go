package text

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// Severity is what kind of news some words are.
type Severity string

// The moods. Plain words have none.
const (
	Good    Severity = "good"
	Warning Severity = "wary"
	Bad     Severity = "bad"
)

// Phrase is a text whose News deserves a colour.
type Phrase struct {
	Before, News, After string
	Severity            Severity
}

func (p Phrase) String() string { return p.Before + p.News + p.After }

// Fact is a labelled line. One with no text is not shown.
type Fact struct{ Label, Text string }

// Spelled returns an instant in full, or "" for null.
func Spelled(t spec.Time, now time.Time) string { return withDistance(Instant, t, now) }

// Moment returns an instant in short, or "" for null.
func Moment(t spec.Time, now time.Time) string { return withDistance(Clock, t, now) }

func withDistance(word func(t, now time.Time) string, t spec.Time, now time.Time) string {
	if !t.Known() {
		return ""
	}
	return fmt.Sprintf("%s (%s)", word(t.Time, now), Relative(t.Time, now))
}

// Size returns an amount of memory or data, or "" for null.
func Size(size *model.Bytes) string {
	if size == nil {
		return ""
	}
	return humanize.IBytes(uint64(*size))
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

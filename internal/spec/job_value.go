package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Time is an instant, written as RFC 3339 in the writer's zone. The zero Time is null.
type Time struct{ time.Time }

// lastYear is the last one that RFC 3339 can write.
const lastYear = 9999

// TimeOf converts an instant of the scheduler's. Both 0 and [model.Never] become null.
func TimeOf(t model.Time) Time {
	if instant := time.UnixMilli(int64(t)); t != 0 && instant.Year() <= lastYear {
		return Time{instant}
	}
	return Time{}
}

// Known reports whether t is not null.
func (t Time) Known() bool { return !t.IsZero() }

// Model returns t as the scheduler counts it, or 0 if t is null.
func (t Time) Model() model.Time {
	if !t.Known() {
		return 0
	}
	return model.Time(t.UnixMilli())
}

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	switch {
	case !t.Known():
		return []byte("null"), nil
	case t.Nanosecond() == 0:
		return json.Marshal(t.Local().Format(time.RFC3339))
	default:
		return json.Marshal(t.Local().Format("2006-01-02T15:04:05.000Z07:00"))
	}
}

// Seconds is a length of time.
type Seconds float64

// Model returns the length as the scheduler counts it.
func (s Seconds) Model() model.Duration { return model.Seconds(float64(s)) }

// Estimate is a hint at one task's run time.
type Estimate struct {
	Low  float64 `json:"low_seconds" exclusiveMinimum:"0"`
	High float64 `json:"high_seconds" exclusiveMinimum:"0"`
}

// EstimateOf converts an estimate of the scheduler's, and returns nil if none was given.
func EstimateOf(e model.Estimate) *Estimate {
	if !e.Given() {
		return nil
	}
	return &Estimate{Low: e.Low.Seconds(), High: e.High.Seconds()}
}

// Model is the inverse of EstimateOf.
func (e *Estimate) Model() model.Estimate {
	if e == nil {
		return model.Estimate{}
	}
	return model.Estimate{Low: model.Seconds(e.Low), High: model.Seconds(e.High)}
}

// CheckEstimate refuses a range that runs backwards or has no end.
func CheckEstimate(takes model.Estimate) error {
	if takes.Low < 0 || takes.Low > takes.High || takes.High >= model.Forever {
		return errors.New("an estimate runs from a shorter time to a longer one, as in 20m..40m")
	}
	return nil
}

// Preference says which to choose of the sites that keep a promise.
type Preference string

// The preferences.
const (
	PreferSpeed Preference = "speed"
	PreferCost  Preference = "cost"
)

// Exact is text that must arrive byte for byte. A JSON string holds only UTF-8,
// so anything else is written as {"base64": "…"}.
type Exact string

type base64Text struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (e Exact) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(base64Text{[]byte(e)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Exact) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(e))
	}
	var text base64Text
	err := json.Unmarshal(data, &text)
	*e = Exact(text.Base64)
	return err
}

// ExactList is a list of strings, each of which is written in JSON as an [Exact] is.
type ExactList []string

// MarshalJSON implements [json.Marshaler].
func (l ExactList) MarshalJSON() ([]byte, error) {
	items := make([]Exact, len(l))
	for i, item := range l {
		items[i] = Exact(item)
	}
	return json.Marshal(items)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (l *ExactList) UnmarshalJSON(data []byte) error {
	var items []Exact
	err := json.Unmarshal(data, &items)
	*l = make(ExactList, len(items))
	for i, item := range items {
		(*l)[i] = string(item)
	}
	return err
}

// orNull returns nil for the zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

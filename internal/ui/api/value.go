package api

import (
	"bytes"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Time is an instant, written as RFC 3339 in the writer's zone. The zero Time is null.
type Time struct{ time.Time }

// lastYear is the last one that RFC 3339 can write.
const lastYear = 9999

// TimeOf converts an instant. Zero and model.Never become null.
func TimeOf(t model.Time) Time {
	if instant := time.UnixMilli(int64(t)); t != 0 && instant.Year() <= lastYear {
		return Time{instant}
	}
	return Time{}
}

// Known reports whether t is not null.
func (t Time) Known() bool { return !t.IsZero() }

// Or returns the instant, or unknown if t is null.
func (t Time) Or(unknown model.Time) model.Time {
	if !t.Known() {
		return unknown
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

// Schema implements [huma.SchemaProvider].
func (Time) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// Exact is text that must arrive byte for byte. A JSON string holds only UTF-8,
// so anything else is written as {"base64": "…"}.
type Exact string

type encoded struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements [json.Marshaler].
func (e Exact) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(encoded{[]byte(e)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (e *Exact) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(e))
	}
	var value encoded
	err := json.Unmarshal(data, &value)
	*e = Exact(value.Base64)
	return err
}

// Schema implements [huma.SchemaProvider].
func (Exact) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeString},
		{
			Type:       huma.TypeObject,
			Properties: map[string]*huma.Schema{"base64": {Type: huma.TypeString, ContentEncoding: "base64"}},
			Required:   []string{"base64"},
		},
	}}
}

// Exacts converts a list of strings.
func Exacts(texts []string) []Exact {
	exacts := make([]Exact, len(texts))
	for i, text := range texts {
		exacts[i] = Exact(text)
	}
	return exacts
}

// Estimate is a hint at one task's run time.
type Estimate struct {
	Low  float64 `json:"low_seconds" exclusiveMinimum:"0"`
	High float64 `json:"high_seconds" exclusiveMinimum:"0"`
}

// EstimateOf converts an estimate, and returns nil if none was given.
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

// Resources is what a site offers or a task needs.
type Resources struct {
	CPUs   int          `json:"cpus"`
	Memory *model.Bytes `json:"memory_bytes" doc:"Null if none is asked for, or there is no limit"`
	GPUs   int          `json:"gpus"`
}

package server

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/duly-scheduler/duly/internal/spec"
)

// newSchemas returns the registry of the API's schemas. Package spec does not
// know huma, so those of its types that write their own JSON are described here.
func newSchemas() huma.Registry {
	schemas := huma.NewMapRegistry("#/components/schemas/", func(t reflect.Type, hint string) string {
		if t == reflect.TypeFor[spec.Job]() {
			return "Submission" // Job is the schema of a job that has been submitted.
		}
		return huma.DefaultSchemaNamer(t, hint)
	})
	schemas.RegisterTypeAlias(reflect.TypeFor[spec.Time](), reflect.TypeFor[timeSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[spec.Exact](), reflect.TypeFor[exactSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[spec.ExactList](), reflect.TypeFor[[]exactSchema]())
	return schemas
}

type timeSchema struct{}

func (timeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

type exactSchema struct{}

func (exactSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeString},
		{
			Type:       huma.TypeObject,
			Properties: map[string]*huma.Schema{"base64": {Type: huma.TypeString, ContentEncoding: "base64"}},
			Required:   []string{"base64"},
		},
	}}
}

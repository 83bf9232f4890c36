package cli

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/live/sites"
	"github.com/duly-scheduler/duly/internal/ui/server"
)

// openAPI is the part of /openapi.json that is recorded.
type openAPI struct {
	Paths map[string]map[string]struct {
		Parameters []struct {
			Name, In string
			Schema   schema
		}
		RequestBody body
		Responses   map[string]body
	}
	Components struct{ Schemas map[string]schema }
}

type body struct {
	Content map[string]struct{ Schema schema }
}

type schema struct {
	Ref        string          `json:"$ref"`
	Type       json.RawMessage // a word or a list of them
	Items      *schema
	Enum       []json.RawMessage
	Properties map[string]schema
}

func (s schema) String() string {
	if s.Ref != "" {
		return path.Base(s.Ref)
	}
	kind := strings.NewReplacer(`"`, "", "[", "", "]", "", ",", " or ").Replace(string(s.Type))
	if s.Items != nil {
		return fmt.Sprintf("%s of %s", strings.TrimSuffix(kind, " or null"), s.Items)
	}
	return kind
}

func (r *record) addAPI() {
	spec := r.fetchOpenAPI()
	for url, operations := range spec.Paths {
		for method, operation := range operations {
			route := "route " + url + " " + strings.ToUpper(method)
			r.add("%s", route)
			for _, p := range operation.Parameters {
				r.add("%s, %s %s: %s", route, p.In, p.Name, p.Schema)
			}
			for _, content := range operation.RequestBody.Content {
				r.add("%s, takes %s", route, content.Schema)
			}
			for kind, content := range operation.Responses["200"].Content {
				r.add("%s, gives %s %s", route, kind, content.Schema)
			}
		}
	}
	for name, object := range spec.Components.Schemas {
		for key, value := range object.Properties {
			r.add("json %s.%s: %s", name, key, value)
			for _, word := range value.Enum {
				r.add("json %s.%s may be %s", name, key, word)
			}
		}
	}
}

func (r *record) fetchOpenAPI() (spec openAPI) {
	server := server.New(server.Config{Daemon: &daemon.Daemon{Sites: sites.New(sites.Deps{})}, Log: slog.Default()})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	go func() { _ = server.Serve(listener) }() // until Close
	defer server.Close()
	response, err := http.Get("http://" + listener.Addr().String() + "/openapi.json")
	r.check(err)
	defer response.Body.Close()
	r.check(json.NewDecoder(response.Body).Decode(&spec))
	return spec
}

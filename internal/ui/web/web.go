// Package web is the dashboard: pages that are drawn on the server, with a
// little script that keeps them fresh.
//
// It only reads. Whatever a page changes, its script asks of /v1, so the API
// alone decides who may do what. Links are relative to the caller's base.
package web

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"

	"github.com/duly-scheduler/duly/internal/live/daemon"
	"github.com/duly-scheduler/duly/internal/ui/chart"
	"github.com/duly-scheduler/duly/internal/ui/server"
)

//go:embed pages assets
var files embed.FS

// policy lets a page load only the daemon's own files, and nothing inline.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'self'; form-action 'self'; frame-ancestors 'none'"

// Handler serves the dashboard of d. Its requests must have been authenticated.
func Handler(d *daemon.Daemon) http.Handler {
	s := &dashboard{daemon: d, reader: server.ReaderOf(d), pages: template.Must(template.New("").Funcs(words).ParseFS(files, "pages/*.html"))}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.serve("overview", s.overview))
	mux.Handle("GET /plan", s.serve("plan", s.plan))
	mux.Handle("GET /jobs", s.serve("jobs", s.jobs))
	mux.Handle("GET /jobs/{job}", s.serve("job", s.job))
	mux.Handle("GET /jobs/{job}/deadline", s.serve("deadline", s.deadline))
	mux.Handle("GET /sites", s.serve("sites", s.sites))
	mux.Handle("GET /score", s.serve("score", s.score))
	mux.Handle("GET /submit", s.serve("submit", s.form))
	mux.Handle("GET /quote", s.serve("quote", s.quote))
	mux.Handle("GET /", s.serve("problem", func(v *visit) (content, error) {
		return nil, refusal{http.StatusNotFound, fmt.Errorf("there is no page %s", v.URL.Path)}
	}))
	mux.HandleFunc("GET /assets/chart.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, string(chart.CSS))
	})
	mux.Handle("GET /assets/{file}", http.FileServerFS(files))
	return mux
}

type dashboard struct {
	daemon *daemon.Daemon
	reader server.Reader
	pages  *template.Template
}

// content is what one view shows.
type content interface{ Title() string }

// page is what a template is handed.
type page struct {
	*visit
	View string
	content
}

// Content returns what the view shows.
func (p page) Content() content { return p.content }

// refusal is an error that the visitor can mend.
type refusal struct {
	status int
	error
}

func badInput(err error) error { return refusal{http.StatusUnprocessableEntity, err} }

// problem takes the place of a view that failed.
type problem struct {
	Status int
	Cause  string
}

func (p problem) Title() string { return http.StatusText(p.Status) }

func problemOf(err error) problem {
	if refused, ok := errors.AsType[refusal](err); ok {
		return problem{refused.status, err.Error()}
	}
	return problem{server.StatusFor(err), err.Error()}
}

func (s *dashboard) serve(view string, load func(*visit) (content, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, status := page{visit: visitOf(r), View: view}, http.StatusOK
		var err error
		if p.content, err = load(p.visit); err != nil {
			failed := problemOf(err)
			p.View, p.content, status = "problem", failed, failed.Status
		}
		var html bytes.Buffer
		if err := s.pages.ExecuteTemplate(&html, p.View+".html", p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.WriteHeader(status)
		_, _ = html.WriteTo(w) // the visitor has left
	}
}

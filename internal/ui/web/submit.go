package web

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

var errViewer = refusal{http.StatusForbidden, errors.New("this session may only view; `duly web` gives one that may change things")}

// form is the page on which a job is written down.
type form struct{ Dir string }

func (form) Title() string { return "Submit a job" }

func (*dashboard) form(v *visit) (content, error) {
	if !v.Admin() {
		return nil, errViewer
	}
	dir, _ := os.UserHomeDir() // without one, the field starts empty
	return form{dir}, nil
}

// offer says what duly understood of a form, and holds the request to /v1 that would carry it out.
type offer struct {
	Headline text.Phrase
	Facts    []text.Fact
	SafeBy   string // a deadline that would be promised, if this one is not
	Route    string
	Body     string // empty if there is nothing to carry out
}

func (o offer) Title() string { return o.Headline.String() }

func (s *dashboard) quote(v *visit) (content, error) {
	if !v.Admin() {
		return nil, errViewer
	}
	submission, err := submissionOf(v)
	if err != nil {
		return nil, badInput(err)
	}
	job, leftOut, err := s.reader.Quote(v.Context(), submission)
	if err != nil {
		return nil, err
	}
	o := offer{Headline: text.Headline(job, job.Verdict.Promised, v.Now), Route: "v1/jobs"}
	o.Headline.Before = strings.NewReplacer("Dry run: the", "This", "; --by sets one", "").Replace(o.Headline.Before)
	o.Facts = told(append(text.Forecast(job, job.Verdict.Forecast, v.Now), fact("Start", text.NotBefore(job, v.Now)), fact("Runs", text.Command(job.Command)))...)
	for _, site := range leftOut {
		o.Facts = append(o.Facts, fact("Left out", text.Printable(fmt.Sprint(site.Site, " ", site.Why))))
	}
	if !job.Verdict.Promised && job.Verdict.SafeBy.Known() {
		o.SafeBy = text.By(job.Verdict.SafeBy.Time, v.Now)
	}
	if job.State == model.JobRejected {
		return o, nil
	}
	submission.Key = rand.Text() // a second click then queues nothing
	body, err := json.Marshal(submission)
	o.Body = string(body)
	return o, err
}

func (s *dashboard) deadline(v *visit) (content, error) {
	ref, err := v.ref()
	if err != nil {
		return nil, err
	}
	job, err := s.daemon.Queries.Job(v.Context(), ref)
	if err != nil {
		return nil, err
	}
	o, change := offer{Route: fmt.Sprint("v1/jobs/", job.ID)}, api.Amendment{NoDeadline: strings.EqualFold(v.Param("by"), "none")}
	if change.NoDeadline {
		o.Headline.Before = "It would have no deadline."
	} else if change.Deadline, err = v.parseDeadline(v.Param("by")); err != nil {
		return nil, badInput(err)
	} else {
		o.Headline.Before = "Its deadline would be " + text.Spelled(change.Deadline, v.Now) + "."
	}
	body, err := json.Marshal(change)
	o.Body = string(body)
	return o, err
}

// submissionOf reads the form. Its error names every field at fault.
func submissionOf(v *visit) (s api.Submission, err error) {
	var takes model.Estimate
	s.Dir, s.Name, s.RequirePromise = api.Exact(v.Param("dir")), v.Param("name"), v.Param("require-promise") != ""
	command, err := value.SplitCommand(v.Param("command"))
	if err == nil && len(command) == 0 {
		err = errors.New("there is no command to run")
	}
	err = errors.Join(err,
		field(v, "by", "Deadline", &s.Deadline, v.parseDeadline),
		field(v, "not-before", "Not before", &s.NotBefore, v.parseStart),
		field(v, "takes", "One task takes", &takes, value.ParseEstimate),
		field(v, "array", "Tasks", &s.Sweep, spec.ParseArray),
		field(v, "cpus", "CPUs", &s.CPUs, whole),
		field(v, "gpus", "GPUs", &s.GPUs, whole),
		field(v, "memory", "Memory", &s.Memory, value.ParseSize),
		field(v, "retries", "Retries", &s.Retries, whole),
		field(v, "checkpoint", "Checkpoint", &s.Checkpoint, spec.ParseSaveTrigger),
	)
	for site := range strings.FieldsSeq(strings.ReplaceAll(v.Param("site"), ",", " ")) {
		s.Sites = append(s.Sites, model.SiteName(site))
	}
	s.Command, s.Takes = api.Exacts(command), api.EstimateOf(takes)
	return s, err
}

// field reads a field into target, unless it is empty.
func field[T any](v *visit, name, label string, target *T, parse func(string) (T, error)) (err error) {
	if v.Param(name) == "" {
		return nil
	}
	if *target, err = parse(v.Param(name)); err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	return nil
}

// parseDeadline and parseStart read a time in the browser's zone.
func (v *visit) parseDeadline(text string) (api.Time, error) {
	t, err := value.ParseTime(text, v.Now)
	return api.Time{Time: t.Truncate(time.Millisecond)}, err
}

func (v *visit) parseStart(text string) (api.Time, error) {
	t, err := value.ParseStart(text, v.Now)
	return api.Time{Time: t.Truncate(time.Millisecond)}, err
}

func whole(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return int(n), nil
}

package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// TaskName names an attempt's task, as in "7.12".
func TaskName(attempt api.Attempt) string {
	return spec.Ref{ID: attempt.Job, Task: attempt.Task}.String()
}

// TaskLabel names an attempt's task, and its step if the job is a pipeline.
func TaskLabel(attempt api.Attempt) string {
	return Joined(" ", TaskName(attempt), Printable(value(attempt.Step)))
}

// Params gives the parameters of an attempt's task.
func Params(attempt api.Attempt) string {
	var params []string
	for _, name := range slices.Sorted(maps.Keys(attempt.Params)) {
		params = append(params, Printable(name)+"="+Command([]string{attempt.Params[name]}))
	}
	return Joined(" ", params...)
}

// Took says how long an attempt ran or has been running, or "" if it has not started.
func Took(attempt api.Attempt, now time.Time) string {
	if !attempt.Start.Known() {
		return ""
	}
	return Span(cmp.Or(attempt.End.Time, now).Sub(attempt.Start.Time))
}

// Exit says how a process ended.
func Exit(exit api.Exit) string {
	code := ""
	if exit.Code != nil {
		code = fmt.Sprint("exit ", *exit.Code)
	}
	return Joined(", ", code, Printable(value(exit.Message)))
}

// Package refusal holds the errors with which the daemon turns a request down.
// A refused request has changed nothing, and the error's text is fit for users.
// Any other error is duly's own failure.
package refusal

import (
	"errors"
	"fmt"
)

// The kinds of refusal, which errors.Is tells apart.
var (
	// ErrBadInput is for a request, or a configuration file, that its writer must mend.
	ErrBadInput = errors.New("bad input")
	// ErrNotFound is for a job, attempt, site, series or token that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrConflict is for a request that the present state rules out.
	ErrConflict = errors.New("conflict")
)

// BadInput returns an ErrBadInput with a text made by fmt.Errorf.
func BadInput(format string, args ...any) error {
	return refusal{ErrBadInput, fmt.Errorf(format, args...)}
}

// NotFound returns an ErrNotFound with a text made by fmt.Errorf.
func NotFound(format string, args ...any) error {
	return refusal{ErrNotFound, fmt.Errorf(format, args...)}
}

// Conflict returns an ErrConflict with a text made by fmt.Errorf.
func Conflict(format string, args ...any) error {
	return refusal{ErrConflict, fmt.Errorf(format, args...)}
}

// refusal is an error of one of the kinds above whose text is only its cause's.
type refusal struct{ kind, cause error }

func (r refusal) Error() string   { return r.cause.Error() }
func (r refusal) Unwrap() []error { return []error{r.kind, r.cause} }

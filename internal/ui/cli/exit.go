package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/refusal"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/client"
)

// exitCode is how duly exits. As an error, it ends a command that has said all
// there is to say.
type exitCode int

// Users' scripts rely on these.
const (
	exitOK          exitCode = 0
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2
	exitRejected    exitCode = 3
	exitLate        exitCode = 4
	exitBroken      exitCode = 5
	exitCancelled   exitCode = 6
	exitInterrupted exitCode = 130 // as shells report Ctrl-C
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// usageError is the user's to mend. Nothing has changed.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func codeOf(err error) exitCode {
	if errors.As(err, new(usageError)) || errors.As(err, new(*client.Refusal)) || errors.Is(err, refusal.ErrBadInput) {
		return exitUsage
	}
	return exitBroken
}

// resultOf returns the exit code for a job that is over.
func resultOf(job api.Job) exitCode {
	switch {
	case job.State == model.JobFailed:
		return exitFailed
	case job.State != model.JobDone:
		return exitCancelled
	case job.Late:
		return exitLate
	default:
		return exitOK
	}
}

// worse returns the one of two results that a script should hear of.
func worse(a, b exitCode) exitCode {
	order := []exitCode{exitOK, exitLate, exitCancelled, exitFailed}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

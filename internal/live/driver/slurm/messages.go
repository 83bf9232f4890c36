package slurm

import (
	"errors"
	"slices"
	"strings"
)

// Slurm's commands exit with 1 for every failure, so only their messages tell the causes apart.

// gotNoAnswer reports whether sbatch failed for want of an answer, so that it may still have made a job.
func gotNoAnswer(err error) bool {
	return errors.Is(err, errNoAnswer) || mentions(err,
		"timed out", "zero bytes", "unable to contact", "communication", "connection", "message receive", "message send", "missing socket")
}

// refusedExclusion reports whether sbatch may have refused a job for the nodes that it excludes.
func refusedExclusion(err error) bool {
	return mentions(err, "node configuration is not available", "invalid node name")
}

// matchedNoJob reports whether scancel found nothing to cancel.
func matchedNoJob(err error) bool { return mentions(err, "no active jobs match") }

// mentions reports whether err is an error that holds one of the lower-case phrases.
func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(err.Error()), phrase) })
}

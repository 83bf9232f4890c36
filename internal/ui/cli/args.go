package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/client"
)

func oneJob(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("`%s` takes one job, not %d", cmd.CommandPath(), len(args))
	}
	return someJobs(cmd, args)
}

func someJobs(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("`%s` needs a job's id or name; `duly ls` lists them", cmd.CommandPath())
	}
	return nil
}

// find looks up a job or task. The reference it returns is by id, so it keeps
// its meaning when a newer job takes the name.
func (a *app) find(ctx context.Context, arg string) (api.Job, spec.Ref, error) {
	ref, err := spec.ParseRef(arg)
	if err != nil {
		return api.Job{}, ref, usageError{err}
	}
	job, err := a.client.Job(ctx, ref)
	return job, spec.Ref{ID: orZero(job.ID), Task: ref.Task}, err
}

// noSuchJob reports whether a look-up was refused for want of the job. A daemon
// that refuses the token refuses every other request too.
func (a *app) noSuchJob(ctx context.Context, lookup error) bool {
	if !errors.As(lookup, new(*client.Refusal)) {
		return false
	}
	_, err := a.client.Status(ctx)
	return err == nil
}

// findJobs looks up whole jobs, each once. Doing so before acting on any means
// that a slip in the last changes nothing.
func (a *app) findJobs(ctx context.Context, args []string) ([]api.Job, error) {
	var jobs []api.Job
	seen := map[spec.Ref]bool{}
	for _, arg := range args {
		job, ref, err := a.find(ctx, arg)
		switch {
		case err != nil:
			return nil, err
		case ref.Task != 0:
			return nil, usagef("%s is one task, and this command takes whole jobs, such as %d", arg, ref.ID)
		case !seen[ref]:
			jobs, seen[ref] = append(jobs, job), true
		}
	}
	return jobs, nil
}

func refTo(job api.Job) spec.Ref { return spec.Ref{ID: *job.ID} }

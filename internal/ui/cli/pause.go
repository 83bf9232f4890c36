package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) pauseCommand() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "pause JOB...",
		Short: "Stop jobs in place, until they are resumed",
		Long: `Stop the running tasks of jobs in place, and start no others, until duly resume.
Their CPUs go to other work. They keep their memory and GPUs, and their deadlines.`,
		Args:              someJobs,
		ValidArgsFunction: a.completeJobs(unfinishedJob),
		RunE:              action(a.pause),
	})
}

// pause goes on past a job that cannot be paused, so that one which has just ended does not keep the others running.
func (a *app) pause(ctx context.Context, args []string) error {
	jobs, err := a.findJobs(ctx, args)
	if err != nil {
		return err
	}
	// Waiting jobs go first, so that they do not start on the CPUs that the others leave.
	slices.SortStableFunc(jobs, func(a, b api.Job) int { return cmp.Compare(a.Tasks.Running, b.Tasks.Running) })
	var failures []error
	for _, job := range jobs {
		paused, err := a.client.Pause(ctx, refTo(job))
		if err != nil {
			failures = append(failures, err)
			continue
		}
		a.err.printf("%s %d is paused. `duly resume %[2]d` lets it go on.\n", text.Noun(paused), *paused.ID)
		a.reportJSON(paused)
	}
	return errors.Join(failures...)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:               "resume JOB...",
		Short:             "Let jobs that were paused by hand go on",
		Args:              someJobs,
		ValidArgsFunction: a.completeJobs(unfinishedJob),
		RunE:              action(a.resume),
	})
}

func (a *app) resume(ctx context.Context, args []string) error {
	jobs, err := a.findJobs(ctx, args)
	if err != nil {
		return err
	}
	// Running jobs go first, so that waiting ones do not start on their CPUs.
	slices.SortStableFunc(jobs, func(a, b api.Job) int { return cmp.Compare(b.Tasks.Running, a.Tasks.Running) })
	for _, before := range jobs {
		job, err := a.client.Resume(ctx, refTo(before))
		if err != nil {
			return err
		}
		a.printResumed(before, job)
		a.reportJSON(job)
	}
	return nil
}

// printResumed says what resuming a job has changed.
func (a *app) printResumed(before, job api.Job) {
	noun, id := text.Noun(job), *job.ID
	switch wasPausedByHand := before.Pause != nil && before.Pause.ByHand; {
	case before.State.Over():
		a.err.printf("Nothing to resume. %s\n", ending(a.err, job))
	case wasPausedByHand && job.Paused:
		a.err.printf("%s %d is resumed. Its paused tasks go on once their CPUs are free.\n", noun, id)
	case wasPausedByHand:
		a.err.printf("%s %d is resumed.\n", noun, id)
	case job.Paused:
		a.err.printf("%s %d was not paused by hand, and stays as it is: %s.\n", noun, id, text.PauseNote(job, time.Now()))
	default:
		a.err.printf("%s %d is not paused.\n", noun, id)
	}
}

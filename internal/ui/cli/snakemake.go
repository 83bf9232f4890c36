package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/option"
	"github.com/duly-scheduler/duly/internal/input/snakemake"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

func (a *app) snakemakeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snakemake",
		Short: "Run a Snakemake workflow's jobs",
		Long:  "The commands that Snakemake's generic cluster interface calls. examples/snakemake has ready profiles.",
		Example: `  snakemake --jobs 100 --cluster "duly snakemake submit" \
    --cluster-status "duly snakemake status"`,
	}
	cmd.AddCommand(a.snakemakeSubmitCommand(), &cobra.Command{
		Use:   "status JOB",
		Short: "Print running, success or failed",
		Args:  oneJob,
		RunE:  action(a.snakemakeStatus),
	}, &cobra.Command{
		Use:   "cancel JOB...",
		Short: "Begin to stop jobs, and do not wait for that",
		Args:  someJobs,
		RunE:  action(a.snakemakeCancel),
	})
	return cmd
}

// snakemakeFlags are those of run that make sense for one job of a workflow.
var snakemakeFlags = []string{
	"by", "not-before", "takes", "timeout", "late", "confidence", "prefer",
	"cpus", "memory", "gpus", "site", "needs", "retries", "once", "no-pause", "priority", "env", "name", "notify",
}

func (a *app) snakemakeSubmitCommand() *cobra.Command {
	draft := option.Draft{Remote: isRemote()}
	cmd := &cobra.Command{
		Use:   "submit [flags] JOBSCRIPT",
		Short: "Submit a job script, and print its job's id",
		Long:  "Submit a job script. Its rule's threads, memory, GPUs and runtime count wherever no flag is given.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.RunE = action(func(ctx context.Context, args []string) error {
		if err := completeFromScript(&draft, args[0], cmd.Flags().Changed("gpus")); err != nil {
			return usageError{err}
		}
		return a.snakemakeSubmit(ctx, draft.Job)
	})
	cmd.Flags().SortFlags = false
	for _, name := range snakemakeFlags {
		optionFlag(cmd.Flags(), &draft, name)
	}
	return cmd
}

// completeFromScript makes a job script the command, and takes from its rule the options that were not given.
func completeFromScript(draft *option.Draft, path string, gpusGiven bool) error {
	script, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	file, err := os.Open(script)
	if err != nil {
		return err
	}
	defer file.Close()
	job, err := snakemake.ReadJob(path, file)
	if err != nil {
		return err
	}
	if err := draft.Complete([]string{script}); err != nil {
		return err
	}
	draft.CPUs = cmp.Or(draft.CPUs, job.Needs.CPUs)
	draft.Memory = cmp.Or(draft.Memory, job.Needs.Memory)
	if !gpusGiven {
		draft.GPUs = job.Needs.GPUs
	}
	draft.Takes = cmp.Or(draft.Takes, spec.EstimateOf(model.Estimate{Low: job.Runtime, High: job.Runtime}))
	draft.Notify = cmp.Or(draft.Notify, spec.Nobody) // the default would tell of every job in the workflow
	// A rule's jobs learn from one another by name, and workflows share rules' names such as "all".
	if name := fmt.Sprint(filepath.Base(string(draft.Dir)), ":", job.Rule); draft.Name == "" && spec.CheckJobName(name) == nil {
		draft.Name = name
	}
	return nil
}

func (a *app) snakemakeSubmit(ctx context.Context, s spec.Job) error {
	receipt, err := a.submitAsSelf(ctx, s)
	if err != nil {
		return err
	}
	if receipt.Deadline.Known() || receipt.ID == nil {
		a.printVerdict(receipt.Job, time.Now())
	}
	if receipt.ID == nil {
		return exitRejected
	}
	a.out.printf("%d\n", *receipt.ID)
	return nil
}

// snakemakeStatus fails only if duly cannot be asked, since that ends the whole workflow.
func (a *app) snakemakeStatus(ctx context.Context, args []string) error {
	job, _, err := a.find(ctx, args[0])
	status := "failed"
	switch {
	case a.noSuchJob(ctx, err): // a resumed workflow may remember a job that has been pruned
		a.err.printf("%s %v\n", errorPrefix, err)
	case err != nil:
		return err
	case !job.State.Over():
		status = "running"
	case job.State == model.JobDone:
		status = "success"
	default:
		a.err.printf("%s `duly logs %d` has its output.\n", ending(a.err, job), *job.ID)
	}
	a.out.printf("%s\n", status)
	return nil
}

// snakemakeCancel does not wait, since Snakemake kills it after two seconds.
func (a *app) snakemakeCancel(ctx context.Context, args []string) error {
	refs := make([]spec.Ref, len(args))
	for i, arg := range args {
		var err error
		if refs[i], err = spec.ParseRef(arg); err != nil {
			return usageError{err}
		}
	}
	// The newest go first, lest they start in the room that the others leave.
	for _, ref := range slices.Backward(refs) {
		if err := a.beginCancel(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

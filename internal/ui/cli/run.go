package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/each"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// runOptions is a submission as the flags leave it, and what is not part of one.
type runOptions struct {
	api.Submission
	each, dir string
	in, out   []string
	wait      bool
	templates []string // what --env was given as NAME=VALUE, where the value may hold a placeholder

	recurs bool   // it is for a series, whose deadline is not one instant
	by     string // which is why that is kept as it was written
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	var file jobFile
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Submit a job, and get the verdict",
		Long: `Submit a job. Its id goes to stdout, and the verdict to stderr: whether the
deadline is promised, and when to expect the end.

The command runs in this folder and environment. No shell reads its arguments.

A TIME is 17:00, 5pm, "tomorrow 08:00", "fri 09:00", "2027-01-15 08:00",
RFC 3339, or from now: 90m, 2h30m, 2d.`,
		Example: `  duly run --by 17:00 --takes 20m..40m -- ./train --epochs 30
  duly run --by 2h --takes 3m --array 1-500 --wait -- ./simulate --seed {i}
  duly run --by "fri 9am" --each samples.csv -- ./align {sample} {reference}
  duly run --split 1-1000000 -- ./search {from} {to}
  duly run --array 1-9 --in fit --in data/{i} --out out/{i} -- ./fit {i}
  duly run -f pipeline.toml`,
		DisableFlagsInUseLine: true,
		Args:                  func(cmd *cobra.Command, args []string) error { return file.checkArgs(cmd, args, "duly run") },
		RunE: action(func(ctx context.Context, command []string) error {
			if file.path != "" {
				return a.runFile(ctx, &file)
			}
			return a.run(ctx, o, command)
		}),
	}
	a.declareRun(cmd, &o, &file)
	return a.reporting(cmd)
}

// declareRun gives a command the flags of run.
func (a *app) declareRun(cmd *cobra.Command, o *runOptions, file *jobFile) {
	o.declare(cmd.Flags())
	file.declare(cmd.Flags())
	cobra.CheckErr(errors.Join(
		cmd.MarkFlagDirname("dir"),
		cmd.MarkFlagFilename("file", "toml"),
		cmd.RegisterFlagCompletionFunc("site", a.completeSites()),
		cmd.RegisterFlagCompletionFunc("prefer", completePreference),
		cmd.RegisterFlagCompletionFunc("late", completeLateRule),
	))
}

// checkArgs makes sure of one source of commands, and at most one sweep.
func (f *jobFile) checkArgs(cmd *cobra.Command, args []string, example string) error {
	sweeps := slices.DeleteFunc(slices.Clone(sweepKeys), func(name string) bool { return !cmd.Flags().Changed(name) })
	if len(sweeps) > 1 {
		return errors.New("a job takes only one of --array, --each and --split; submit a job for each")
	}
	if f.path != "" && len(args) > 0 {
		return errors.New("a job file has its own commands; leave out either -f or the command")
	}
	if f.path == "" && len(args) == 0 {
		return fmt.Errorf("there is no command to run; put it after --, as in `%s --by 17:00 -- make test`", example)
	}
	return nil
}

func (o *runOptions) declare(flags *pflag.FlagSet) {
	flags.SetInterspersed(false) // what follows the command's name is the command's
	flags.SortFlags = false

	parsed(flags, &o.Deadline, o.parseBy, "by", "the deadline, a `TIME`")
	parsed(flags, &o.NotBefore, parseStart, "not-before", "start no earlier than this `TIME`")
	parsed(flags, &o.Takes, parseEstimate, "takes", "a hint at one task's `DURATION`: 30m or 20m..40m")
	parsed(flags, &o.Timeout, parseSeconds, "timeout", "kill a task that runs longer than this `DURATION`")
	parsed(flags, &o.LateRule, parseLateRule, "late", "at the deadline, `run|stop` what is left (default run)")

	parsed(flags, &o.Confidence, value.ParseConfidence, "confidence", "the `CHANCE` that a promise needs (default 0.95)")
	flags.BoolVar(&o.RequirePromise, "require-promise", false, "without a promise, queue nothing and exit 3")
	preferFlag(flags, &o.Prefer)
	flags.BoolVar(&o.DryRun, "dry-run", false, "give the verdict, and queue nothing")

	parsed(flags, &o.CPUs, atLeast(1), "cpus", "`N` CPUs for each task (default 1)")
	parsed(flags, &o.Memory, value.ParseSize, "memory", "`SIZE` of memory for each task, such as 4G")
	parsed(flags, &o.GPUs, atLeast(0), "gpus", "`N` GPUs for each task")
	list(flags, &o.Sites, "site", "run only on these sites: `NAME,...`")
	list(flags, &o.Labels, "needs", "run only on sites with these labels: `LABEL,...`")
	parsed(flags, &o.Image, parseWord, "image", "run in this container `IMAGE`, and so only on Kubernetes sites")

	arrayFlag(flags, &o.Sweep)
	parsed(flags, &o.each, parseWord, "each", "a task for each row of a list, CSV or TSV `FILE` (- is stdin)")
	parsed(flags, &o.Sweep, spec.ParseSplit, "split", "a task for each CPU, with its part {from} {to} of a `RANGE`")
	flags.BoolVar(&o.OnlyNew, "only-new", false, "skip the tasks that were done under this --name")
	parsed(flags, &o.Retries, atLeast(0), "retries", "try a failed task `N` more times")
	parsed(flags, &o.MaxFails, atLeast(1), "max-fails", "give up once `N` tasks have failed")
	parsed(flags, &o.Checkpoint, spec.ParseSaveTrigger, "checkpoint", "tasks save on a `SIGNAL` such as USR1, or unasked with self")
	parsed(flags, &o.CheckpointEvery, parseSeconds, "checkpoint-every", "send it after each `DURATION` (default: by cost and risk)")
	flags.BoolVar(&o.Once, "once", false, "never restart a task unless its earlier attempt is known to be dead")
	flags.BoolVar(&o.Backups, "backups", false, "let a second copy race a task whose deadline is at risk")

	paths(flags, &o.in, "in", "a file or folder at `PATH` that a task reads; may be repeated")
	paths(flags, &o.out, "out", "a file or folder at `PATH` that it writes; may be repeated")
	o.Env = api.Exacts(inherited())
	envFlag(flags, &o.Env, &o.Export)
	beforeSet(flags.Lookup("env"), o.noteTemplate)
	parsed(flags, &o.dir, parseWord, "dir", "run in this `FOLDER`")
	parsed(flags, &o.Name, parseName, "name", "a `NAME` to call it by; jobs of one name share a history")
	list(flags, &o.After, "after", "start once these are done: `JOB,...`")
	parsed(flags, &o.Key, parseKey, "key", "submit only if no job has this `KEY`")
	parsed(flags, &o.Notify, spec.ParseRecipient, "notify", "tell this `COMMAND|URL` when it is at risk, late, failed or done")
	flags.BoolVar(&o.wait, "wait", false, "show progress, and exit by the result")
}

// noteTemplate takes note of what is given to --env. A value that is passed on by name has no placeholders.
func (o *runOptions) noteTemplate(variable string) error {
	name, value, _ := strings.Cut(variable, "=")
	o.templates = slices.DeleteFunc(o.templates, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
	if spec.MayHoldPlaceholder(value) {
		o.templates = append(o.templates, variable)
	}
	return nil
}

func (o *runOptions) parseBy(text string) (_ api.Time, err error) {
	if !o.recurs {
		return parseDeadline(text)
	}
	o.by, err = parseWord(text)
	return api.Time{}, err
}

func (a *app) run(ctx context.Context, o runOptions, command []string) error {
	if err := o.complete(command); err != nil {
		return usageError{err}
	}
	return a.submit(ctx, o)
}

func (a *app) runFile(ctx context.Context, file *jobFile) error {
	o, err := file.options()
	if err != nil {
		return usageError{err}
	}
	return a.submit(ctx, o)
}

func (a *app) submit(ctx context.Context, o runOptions) error {
	receipt, err := a.submitAsSelf(ctx, o.Submission)
	if err != nil {
		return err
	}
	job := receipt.Job
	if job.ID != nil && !a.json {
		a.out.printf("%d\n", *job.ID)
	}
	switch {
	case receipt.Repeated:
		a.err.printf("Nothing new was queued: job %d has this key, and is %s.\n", orZero(job.ID), job.State)
	case job.Tasks.Total == 0:
		a.err.printf("Nothing is new, so nothing was queued: %s.\n", skippedText(receipt))
	default:
		a.printVerdict(job, time.Now())
		a.err.fields(append(leftOut(receipt.LeftOut), field{"Skipped", skippedText(receipt)})...)
	}
	if o.wait && !o.DryRun && job.State != model.JobRejected && (job.ID != nil || receipt.Skipped.Pending > 0) {
		return a.waitForAll(ctx, receipt)
	}
	if a.json {
		printJSON(a.out, receipt)
	}
	if job.State == model.JobRejected {
		return exitRejected
	}
	return nil
}

// complete fills in what depends on the command, and on this process's files.
func (o *runOptions) complete(command []string) (err error) {
	due := o.Deadline.Known() || o.by != ""
	if o.RequirePromise && !due {
		return errors.New("--require-promise needs a deadline; add --by")
	}
	if o.LateRule == model.LateStop && !due {
		return errors.New("--late stop needs a deadline; add --by")
	}
	o.Command, o.In, o.Out = api.Exacts(command), api.Exacts(o.in), api.Exacts(o.out)
	if err := spec.CheckNoValueList(command); err != nil {
		return err
	}
	others := slices.Concat(o.in, o.out, o.templates) // Placeholders count in these too.
	if o.each != "" {
		if o.Sweep, err = readEach(o.each, slices.Concat(command, others)); err != nil {
			return fmt.Errorf("--each: %w", err)
		}
	}
	if err := o.Sweep.Check(command, others...); err != nil {
		return err
	}
	for _, variable := range o.templates {
		if name, _, _ := strings.Cut(variable, "="); !o.Sweep.IsZero() {
			o.Sweep.Variables = append(o.Sweep.Variables, name)
		}
	}
	dir, err := folder(o.dir)
	if err != nil {
		return fmt.Errorf("cannot run in that folder: %w", err)
	}
	o.Dir = api.Exact(dir)
	return nil
}

func readEach(path string, command []string) (spec.Sweep, error) {
	if path == "-" {
		return each.Read("stdin", os.Stdin, command)
	}
	file, err := os.Open(path)
	if err != nil {
		return spec.Sweep{}, err
	}
	defer file.Close()
	return each.Read(path, file, command)
}

// folder returns the absolute path of a folder that exists; "" is the current one.
func folder(path string) (string, error) {
	dir, err := filepath.Abs(path)
	if err != nil || isRemote() { // such a daemon looks for itself
		return dir, err
	}
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is a file", dir)
	}
	return dir, err
}

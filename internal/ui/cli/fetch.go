package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/kept"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

type fetchOptions struct {
	to      string
	attempt int // 0 for each task's last that left files
}

// fetched is one attempt's files, and the folder that they were put in.
type fetched struct {
	api.KeptAttempt
	To string `json:"to"`
}

func (a *app) fetchCommand() *cobra.Command {
	var o fetchOptions
	cmd := a.reporting(&cobra.Command{
		Use:   "fetch JOB[.TASK] --to DIR",
		Short: "Copy home the files that attempts left at their sites",
		Long: `Copy the files that a task wrote at a site and that did not come home, because
it failed or was stopped, or because no --out named them. ` + keptRule() + `

The files of one task go into DIR itself. For a whole job of several tasks, each
task gets a folder DIR/JOB.TASK. If any file exists already, nothing is fetched.`,
		Example:           "  duly fetch 7.12 --to rescued",
		Args:              oneJob,
		ValidArgsFunction: a.completeJobs(anyJob),
		RunE:              action(func(ctx context.Context, args []string) error { return a.fetch(ctx, args[0], o) }),
	})
	cmd.Flags().StringVar(&o.to, "to", "", "put the files in this `DIR`, which is made if need be")
	cmd.Flags().IntVar(&o.attempt, "attempt", 0, "take the task's `N`th attempt, not the last that left files")
	return cmd
}

func keptRule() string {
	return fmt.Sprintf("A site keeps them for\n%d days, and removes the oldest when it has more than %s or %d files.",
		files.KeptRetention/(24*time.Hour), text.Size(new(kept.MaxBytes)), kept.MaxFiles)
}

func (a *app) fetch(ctx context.Context, arg string, o fetchOptions) error {
	if o.to == "" {
		return usagef("`duly fetch` needs a folder for the files, as in `duly fetch %s --to rescued`", text.Command([]string{arg}))
	}
	job, ref, err := a.find(ctx, arg)
	if err != nil {
		return err
	}
	list := api.KeptList{Pending: true}
	for list.Pending { // each request waits a while
		if list, err = a.client.Kept(ctx, ref); err != nil {
			return err
		}
	}
	chosen, lost := chooseKept(list.Attempts, o.attempt)
	a.noteLost(lost)
	if len(chosen) == 0 {
		return nothingKept(job, ref, o.attempt)
	}
	all, err := a.unpack(ctx, chosen, o.to, ref.Task == 0 && job.Tasks.Total > 1)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, all)
		return nil
	}
	rows := make([][]string, len(all))
	for i, f := range all {
		rows[i] = []string{text.TaskLabel(f.Attempt), fmt.Sprint(f.Try), string(f.Outcome), text.Printable(string(f.Site)), fmt.Sprint(f.Files), text.Size(&f.Bytes), text.Printable(f.To)}
	}
	a.out.table([]string{"TASK", "ATTEMPT", "OUTCOME", "SITE", "FILES", "SIZE", "TO"}, rows)
	return nil
}

// chooseKept picks for each task the attempt with a number, or else its last. Those whose files are lost are set apart.
func chooseKept(attempts []api.KeptAttempt, number int) (chosen, lost []api.KeptAttempt) {
	for _, attempt := range attempts {
		last := len(chosen) - 1
		switch {
		case number != 0 && attempt.Try != number:
		case attempt.Trouble != nil:
			lost = append(lost, attempt)
		case last >= 0 && chosen[last].Job == attempt.Job && chosen[last].Task == attempt.Task:
			chosen[last] = attempt
		default:
			chosen = append(chosen, attempt)
		}
	}
	return chosen, lost
}

func nothingKept(job api.Job, ref spec.Ref, attempt int) error {
	what := "job " + ref.String()
	if ref.Task != 0 {
		what = "task " + ref.String()
	}
	if attempt != 0 {
		what = fmt.Sprintf("attempt %d of %s", attempt, what)
	}
	if !job.State.Over() {
		return usagef("no files of %s are kept yet; an attempt's files can be fetched once it has ended or was cancelled", what)
	}
	return usagef("no files of %s are kept.\nA task on a shared site writes in the job's own folder. Elsewhere, files are kept\nonly if they did not come home, and `duly gc` removes them. %s", what, keptRule())
}

// unpack fetches all the attempts' files, or none.
func (a *app) unpack(ctx context.Context, attempts []api.KeptAttempt, to string, apart bool) (all []fetched, err error) {
	ctx, restore := signal.NotifyContext(ctx, os.Interrupt) // so that the draft is removed
	defer restore()
	unpacker, err := files.NewUnpacker(to)
	if err != nil {
		return nil, usagef("--to: %w", err)
	}
	defer unpacker.Close()
	for _, attempt := range attempts {
		below := "."
		if apart {
			below = text.TaskName(attempt.Attempt)
		}
		if err := a.fetchAttempt(ctx, attempt.ID, unpacker, below); err != nil {
			return nil, explainFetch(ctx, fmt.Errorf("task %s: %w", text.TaskName(attempt.Attempt), err))
		}
		all = append(all, fetched{attempt, filepath.Join(to, below)})
	}
	return all, explainFetch(ctx, unpacker.Finish())
}

func (a *app) fetchAttempt(ctx context.Context, id model.AttemptID, into *files.Unpacker, below string) error {
	archive, err := a.client.Fetch(ctx, id)
	if err != nil {
		return err
	}
	defer archive.Close()
	return into.Add(archive, below)
}

func explainFetch(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.Is(err, files.ErrTaken):
		return usagef("%w, so nothing was fetched; give --to another folder", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: the copy was cut off, so nothing was fetched; try again, or see the daemon's log", err)
	default:
		return err
	}
}

func (a *app) noteLost(lost []api.KeptAttempt) {
	for _, attempt := range lost[:min(len(lost), failuresShown)] {
		a.err.printf("The files of task %s, attempt %d, are lost: %s\n", text.TaskName(attempt.Attempt), attempt.Try, text.Printable(*attempt.Trouble))
	}
	if rest := len(lost) - failuresShown; rest > 0 {
		a.err.printf("So are those of %s.\n", text.Count(rest, "other attempt"))
	}
}

// noteKept says that a job or task has files to fetch, if it has.
func (a *app) noteKept(ctx context.Context, job api.Job, ref spec.Ref) error {
	list, err := a.client.Kept(ctx, ref)
	if err != nil {
		return err
	}
	if job.State == model.JobDone { // a later attempt has made up for each that did not succeed
		list.Attempts = slices.DeleteFunc(list.Attempts, func(k api.KeptAttempt) bool { return k.Outcome != model.Done })
	}
	chosen, lost := chooseKept(list.Attempts, 0)
	a.noteLost(lost)
	command := fmt.Sprintf("`duly fetch %s --to DIR`", ref)
	if len(chosen) == 0 {
		if list.Pending {
			a.err.printf("Files that did not come home are still being collected. Get them with %s.\n", command)
		}
		return nil
	}
	count, size, until := 0, model.Bytes(0), chosen[0].Until
	for _, attempt := range chosen {
		count += attempt.Files
		size += attempt.Bytes
		if attempt.Until.Before(until.Time) {
			until = attempt.Until
		}
	}
	which := "did not come home"
	if job.State == model.JobDone {
		which = "no --out names"
	}
	a.err.printf("Kept until %s: %s (%s) that %s. Copy that home with %s.\n",
		text.Clock(until.Time, time.Now()), text.Count(count, "file"), text.Size(&size), which, command)
	return nil
}

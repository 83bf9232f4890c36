package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) moveCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "move JOB[.TASK] --to SITE",
		Short: "Move a job or task to another site",
		Long: `Move a job or task to another site. Running tasks save, stop and resume there when
it has room, and waiting ones start there. Without --checkpoint, running tasks
end where they are. If the site stops taking work, other sites are used again.`,
		DisableFlagsInUseLine: true,
		Args:                  oneJob,
		ValidArgsFunction:     a.completeJobs(unfinishedJob),
		RunE:                  action(func(ctx context.Context, args []string) error { return a.move(ctx, args[0], model.SiteName(to)) }),
	}
	cmd.Flags().StringVar(&to, "to", "", "the `SITE` to move to")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to", a.completeSites()))
	return a.reporting(cmd)
}

func (a *app) move(ctx context.Context, arg string, to model.SiteName) error {
	if to == "" {
		return usagef("say where to, as in --to NAME; `duly site ls` lists the sites")
	}
	_, ref, err := a.find(ctx, arg)
	if err != nil {
		return err
	}
	moved, err := a.client.Move(ctx, ref, to)
	if err != nil {
		return err
	}
	a.reportJSON(moved)
	job, site := moved.Job, text.Printable(string(to))
	staying := slices.DeleteFunc(slices.Clone(moved.Move.Stayed), func(attempt api.Attempt) bool { return attempt.Outcome.Ended() })
	why := "no --checkpoint, so running to the end at the old site"
	if job.Checkpoint != nil {
		why = "not saved, so running on at the old site until the next save"
	}
	what := "Job"
	if ref.Task != model.AllTasks {
		what = "Task"
	}
	a.err.printf("%s %s is to run at site %s.\n", what, ref, site)
	a.err.fields(
		field("Moved", tasksText(len(moved.Move.Left), "saved and stopped, to resume at "+site)),
		field("Waiting", tasksText(moved.Move.Waiting, "to start at "+site)),
		field("Staying", tasksText(len(staying), why)),
		field("Ended", tasksText(len(moved.Move.Stayed)-len(staying), fmt.Sprintf("before a save; see `duly show %s`", ref))),
	)
	printUnsaved(a.err, staying)
	if !job.Deadline.IsZero() {
		a.printOutlook(job, time.Now())
	}
	if job.Checkpoint != nil && len(staying) > 0 {
		return exitFailed
	}
	return nil
}

func tasksText(n int, remark string) string {
	if n == 0 {
		return ""
	}
	return text.Count(n, "task") + ": " + remark
}

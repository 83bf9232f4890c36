package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) drillCommand() *cobra.Command {
	patience := 10 * time.Minute
	cmd := &cobra.Command{
		Use:   "drill JOB[.TASK]",
		Short: "Prove that a running job can save and resume",
		Long: `Have one running task save, stop and resume: at another site if one has room, and
else in place. The drill passes once the task has saved again there, or is done.
It is the real task, so one that cannot resume fails. Exits 1 if the drill does.`,
		Args:              oneJob,
		ValidArgsFunction: a.completeJobs(unfinishedJob),
		RunE:              action(func(ctx context.Context, args []string) error { return a.drill(ctx, args[0], patience) }),
	}
	parsed(cmd.Flags(), &patience, parsePatience, "patience", "the `DURATION` that the task has to come back in (default 10m)")
	return a.reporting(cmd)
}

func (a *app) drill(ctx context.Context, arg string, patience time.Duration) error {
	_, ref, err := a.find(ctx, arg)
	if err != nil {
		return err
	}
	drill, err := a.client.Drill(ctx, ref, patience)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, drill)
	} else {
		printDrill(a.out, drill)
	}
	if !drill.Passed {
		return exitFailed
	}
	return nil
}

func printDrill(o *output, drill api.Drill) {
	task := spec.Ref{ID: drill.Job, Task: drill.Task}
	if drill.Passed {
		o.printf("Task %s %s the drill.\n", task, o.paint(good, "passed"))
	} else {
		o.printf("Task %s %s the drill: %s.\n", task, o.paint(bad, "failed"), text.Printable(orZero(drill.Trouble)))
	}
	if save := drill.Save; save != nil {
		signalled, took := "none; it saved unasked", ""
		if p := save.Signalled; p != nil {
			signalled, took = processText(*p), " in "+text.Seconds(orZero(save.Took))
		}
		o.fields(field("Signalled", signalled), field("Saved", fmt.Sprintf("%s%s at site %s, and copied off it in %s",
			text.Size(&save.Size), took, text.Printable(string(drill.From)), text.Seconds(save.Copied))))
	}
	if drill.To != nil {
		where := "at site " + text.Printable(string(*drill.To))
		if *drill.To == drill.From {
			where = "in place"
		}
		o.fields(field("Started", fmt.Sprintf("again %s, %s after the save", where, text.Seconds(orZero(drill.Away)))))
	}
	if !drill.Passed {
		o.printf("See its output with `duly logs %s --all`.\n", task)
	}
}

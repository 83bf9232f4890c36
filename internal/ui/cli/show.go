package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) showCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "show JOB[.TASK]",
		Short:             "Show a job, its verdict, its outlook and its attempts",
		Args:              oneJob,
		ValidArgsFunction: a.completeJobs(anyJob),
		RunE:              action(func(ctx context.Context, args []string) error { return a.show(ctx, args[0], all) }),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list every attempt, and its latest checkpoints")
	return a.reporting(cmd)
}

func (a *app) show(ctx context.Context, arg string, all bool) error {
	job, ref, err := a.find(ctx, arg)
	if err != nil {
		return err
	}
	list, err := a.client.Attempts(ctx, ref, a.limit(all))
	if err != nil {
		return err
	}
	notices, err := a.client.Notices(ctx, ref.ID)
	if err != nil {
		return err
	}
	steps, err := a.stepsOf(ctx, job, a.limit(all))
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, struct {
			api.Job
			Steps    []api.Job      `json:"steps,omitempty"`
			Attempts []api.Attempt  `json:"attempts"`
			Total    int            `json:"attempts_total"`
			Notices  []api.Delivery `json:"notices"`
		}{job, steps.Jobs, list.Attempts, list.Total, notices})
	} else {
		now := time.Now()
		a.printJob(job, now)
		printNotices(a.out, notices, now)
		a.printSteps(steps.Jobs, now)
		a.printAttempts(list.Attempts, now)
		printSaves(a.out, list.Attempts, all, now)
	}
	a.noteCut(len(steps.Jobs), steps.Total, "steps")
	a.noteCut(len(list.Attempts), list.Total, "attempts")
	return a.noteKept(ctx, job, ref)
}

func printTitle(o *output, job api.Job, now time.Time) {
	title := o.paint(strong, joined(" ", fmt.Sprint(text.Noun(job), " ", *job.ID), text.Printable(orZero(job.Name))))
	o.printf("%s: %s\n", title, joined(", ", stateText(o, job), deadlineStatus(o, job, now)))
}

func (a *app) printJob(job api.Job, now time.Time) {
	o := a.out
	printTitle(o, job, now)
	o.fields(
		field{"Command", text.Command(job.Command)},
		field{"Folder", text.Printable(job.Dir)},
		field{"Inputs", text.Printable(strings.Join(job.In, ", "))},
		field{"Outputs", text.Printable(strings.Join(job.Out, ", "))},
		field{"Tasks", joined(", ", text.Tally(job.Tasks), some(job.Tasks.Waiting, "waiting"))},
		field{"Copy", text.CopyTrouble(job)},
		field{"Each", text.EachTask(job)},
		field{"Rules", text.Rules(job)},
		field{"Submitted", text.Moment(job.Submitted, now)},
		field{"Token", text.Printable(orZero(job.Token))},
		field{"Start", text.NotBefore(job, now)},
		field{"Started", text.Moment(job.Started, now)},
		field{"Ended", text.Moment(job.Finished, now)},
		field{"Deadline", text.Spelled(job.Deadline, now)},
		field{"Verdict", text.Verdict(job)},
	)
	if !job.State.Over() && !job.Stopping {
		o.printf("\n%s\n", o.paint(strong, "Outlook"))
		o.fields(forecastFields(job, job.Promised, job.Outlook.Forecast, now)...)
	}
}

func (a *app) printAttempts(attempts []api.Attempt, now time.Time) {
	if len(attempts) == 0 {
		return
	}
	rows := make([][]string, len(attempts))
	for i, attempt := range attempts {
		var started string
		if attempt.Start.Known() {
			started = text.Clock(attempt.Start.Time, now)
		}
		outcome, detail := string(attempt.Outcome), text.Printable(orZero(attempt.Message))
		if attempt.Outcome == model.Failed || attempt.Outcome == model.Lost {
			outcome, detail = a.out.paint(bad, outcome), text.Exit(attempt.Exit)
		}
		rows[i] = []string{
			text.TaskLabel(attempt), fmt.Sprint(attempt.Try), text.Printable(string(attempt.Site)),
			started, text.Took(attempt, now), outcome, joined("; ", text.Params(attempt), detail),
		}
	}
	a.out.printf("\n")
	a.out.table([]string{"TASK", "ATTEMPT", "SITE", "STARTED", "TOOK", "OUTCOME", "DETAILS"}, rows)
}

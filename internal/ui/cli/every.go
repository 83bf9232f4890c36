package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/client"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) everyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "every", Short: "Run a job again and again, on a schedule"}
	cmd.AddCommand(
		a.everyAddCommand(),
		a.reporting(&cobra.Command{
			Use:               "ls",
			Aliases:           []string{"list"},
			Short:             "List the series, with the next run and the last of each",
			Args:              cobra.NoArgs,
			ValidArgsFunction: cobra.NoFileCompletions,
			RunE:              action(a.listSeries),
		}),
		a.seriesCommand("pause", "Book no more runs, and cancel one that has not started", "is paused", (*client.Client).PauseSeries),
		a.seriesCommand("resume", "Book runs again, from now on", "goes on", (*client.Client).ResumeSeries),
		a.seriesCommand("rm", "Remove a series, and cancel a run that has not started", "is removed", (*client.Client).RemoveSeries),
	)
	return cmd
}

// seriesCommand changes one series, and says that it now is as told.
func (a *app) seriesCommand(name, short, told string, change func(*client.Client, context.Context, spec.Ref) (api.Series, error)) *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   name + " SERIES",
		Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("`%s` takes the id or name of one series; `duly every ls` lists them", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: a.completeSeries(),
		RunE: action(func(ctx context.Context, args []string) error {
			ref, err := spec.ParseRef(args[0])
			if err != nil {
				return usageError{err}
			}
			series, err := change(a.client, ctx, ref)
			if err != nil {
				return err
			}
			a.err.printf("Series %d %s.\n", series.ID, told)
			a.printSeriesRun(series)
			a.printSeriesTrouble(series)
			if a.json {
				printJSON(a.out, series)
			}
			return nil
		}),
	})
}

func (a *app) listSeries(ctx context.Context, _ []string) error {
	list, err := a.client.AllSeries(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		printJSON(a.out, list)
		return nil
	case len(list) == 0:
		a.err.printf("No recurring jobs. Add one with `duly every add '0 22 * * *' --by 06:00 -- COMMAND`.\n")
		return nil
	}
	now, rows := time.Now(), make([][]string, len(list))
	for i, series := range list {
		rows[i] = seriesRow(a.out, series, now)
	}
	a.out.table([]string{"ID", "NAME", "SCHEDULE", "ZONE", "BY", "NEXT", "OUTLOOK", "LAST", "COMMAND"}, rows)
	for _, series := range list {
		a.printSeriesTrouble(series)
	}
	return nil
}

func seriesRow(o *output, series api.Series, now time.Time) []string {
	var next, outlook, last string
	if run := series.Run; run != nil {
		when := stateText(o, *run)
		if run.NotBefore.After(now) {
			when = text.Clock(run.NotBefore.Time, now)
		}
		next, outlook = fmt.Sprintf("job %d %s", *run.ID, when), deadlineStatus(o, *run, now)
	}
	if series.Paused {
		next = joined(", ", next, o.paint(warningColour, "paused"))
	} else if series.Trouble != nil {
		next = o.paint(bad, "not booked")
	}
	if run := series.Last; run != nil {
		last = fmt.Sprintf("job %d %s", run.ID, stateText(o, api.Job{State: run.State}))
	}
	return []string{
		fmt.Sprint(series.ID), shorten(text.Printable(orZero(series.Name)), nameWidth), text.Printable(series.Cron), text.Printable(series.Zone),
		text.Printable(orZero(series.By)), next, outlook, last, shorten(text.Command(series.Command), commandWidth),
	}
}

func (a *app) printSeriesRun(series api.Series) {
	if run := series.Run; run != nil && run.Started.Known() {
		a.err.printf("Job %d has started, and runs on; `duly cancel %[1]d` stops it.\n", *run.ID)
	} else if run != nil {
		a.printOutlook(*run, time.Now())
	}
}

func (a *app) printSeriesTrouble(series api.Series) {
	if series.Revoked {
		a.err.printf("Series %d is paused, since token %s was revoked; `duly every resume %[1]d` takes it over.\n", series.ID, text.Printable(orZero(series.Token)))
	}
	if series.Trouble != nil {
		a.err.printf("Series %d has no run booked, and is tried again each minute: %s\n", series.ID, text.Printable(*series.Trouble))
	}
}

func (a *app) completeSeries() cobra.CompletionFunc {
	return a.completer(func(ctx context.Context, client *client.Client) (choices []cobra.Completion) {
		list, _ := client.AllSeries(ctx)
		for _, series := range list {
			ref := spec.Ref{ID: series.ID, Name: orZero(series.Name)}
			choices = append(choices, cobra.CompletionWithDesc(text.Printable(ref.String()), shorten(text.Command(series.Command), commandWidth)))
		}
		return choices
	})
}

package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/option"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) everyAddCommand() *cobra.Command {
	given := jobFlags{recurs: true}
	zone := value.LocalZone()
	cmd := &cobra.Command{
		Use:   "add CRON [flags] -- COMMAND [ARG...]",
		Short: "Add a series of runs, and get the verdict on the first",
		Long: `Add a series of runs. Its id goes to stdout, and the verdict on its first run to stderr.

CRON is the five fields of a crontab line, in quotes, or a word such as @daily.
--by is read anew from the time of each run: 06:00, "mon 09:00" or 8h.

Each run is a job, booked as soon as the one before it is over. Times that pass
while a run is unfinished are skipped.`,
		Example: `  duly every add '0 22 * * *' --by 06:00 --takes 2h --name nightly -- ./report
  duly every add '30 7 * * mon-fri' --tz America/New_York --by 90m -- ./prices
  duly every add @daily -f pipeline.toml`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return errors.New("give one schedule in quotes, and the command after --, as in `duly every add '0 22 * * *' --by 06:00 -- make test`")
			}
			return given.checkArgs(cmd, args[1:], "duly every add @daily")
		},
		RunE: action(func(ctx context.Context, args []string) error {
			draft, err := given.job(args[1:])
			if err != nil {
				return usageError{err}
			}
			return a.addSeries(ctx, spec.Recurrence{Cron: args[0], Zone: zone, By: draft.By}, draft)
		}),
	}
	flags := cmd.Flags()
	a.declareJobFlags(cmd, &given)
	flags.SetInterspersed(true) // the schedule comes before the flags
	parsed(flags, &zone, value.ParseWord, "tz", "the time `ZONE` of CRON and --by, such as Europe/Berlin (default: this machine's)")
	for _, name := range []string{"not-before", "after", "only-new", "wait"} { // each is refused with its reason
		flags.Lookup(name).Hidden = true
	}
	return a.reporting(cmd)
}

func (a *app) addSeries(ctx context.Context, when spec.Recurrence, draft option.Draft) error {
	if draft.Wait {
		return usagef("a series never ends, so leave out --wait; `duly wait NAME` waits for its next run")
	}
	inherit(&draft.Job)
	receipt, err := a.client.AddSeries(ctx, api.NewSeries{Recurrence: when, Job: draft.Job})
	if err != nil {
		return err
	}
	a.warnOfUnmet(receipt)
	job := receipt.Job
	if a.json {
		printJSON(a.out, receipt)
	} else if job.ID != nil {
		a.out.printf("%d\n", *job.ID)
	}
	if receipt.Repeated {
		a.err.printf("Nothing was added: job %d has this key.\n", orZero(job.ID))
		return nil
	}
	if job.ID != nil {
		a.err.printf("Series %d runs at '%s' in %s, first as job %[1]d.\n", *job.ID, text.Printable(when.Cron), text.Printable(when.Zone))
	}
	a.printVerdict(job, time.Now())
	a.err.fields(leftOut(receipt.LeftOut)...)
	if job.State == model.JobRejected {
		return exitRejected
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/live/gc"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) gcCommand() *cobra.Command {
	var asked api.Collection
	cmd := a.reporting(&cobra.Command{
		Use:   "gc",
		Short: "Remove old jobs, logs and what is left at the sites",
		Long: `Remove the jobs that ended long ago with their logs, old checkpoints, and what
duly has left at the sites. Without --older-than it goes by keep_jobs, keep_logs,
keep_checkpoints and keep_remote in duly.toml, and else by 30 days.

What an unfinished job or a waiting notice needs is kept, as are your own files,
what was learned, the score, and what --key and --only-new remember.`,
		Example:           "  duly gc --dry-run\n  duly gc --older-than 7d --only logs",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, _ []string) error { return a.gc(ctx, asked) }),
	})
	parsed(cmd.Flags(), &asked.OlderThan, parseAge, "older-than", "remove what ended at least this `DURATION` ago; 0 for all that has ended")
	list(cmd.Flags(), &asked.Only, "only", "remove just these `KINDS`: jobs (with their logs), logs, checkpoints, remote")
	cmd.Flags().BoolVar(&asked.DryRun, "dry-run", false, "say what would go, and remove nothing")
	return cmd
}

func parseAge(text string) (*float64, error) {
	age, err := value.ParseDurationOrZero(text)
	return new(age.Seconds()), err
}

func (a *app) gc(ctx context.Context, asked api.Collection) error {
	for _, kind := range asked.Only {
		if !slices.Contains(gc.Kinds(), gc.Kind(kind)) {
			return usagef("--only: %q is not one of %q", kind, gc.Kinds())
		}
	}
	collected, err := a.client.Collect(ctx, asked)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, collected)
	} else {
		printCollected(a.out, collected)
	}
	if collected.Needed > 0 {
		a.err.printf("Kept %s that an unfinished job or a waiting notice still needs.\n", text.Count(collected.Needed, "old job"))
	}
	for _, site := range collected.Sites {
		if site.Trouble != nil {
			a.err.printf("Site %s is left for the next gc: %s\n", site.Name, text.Printable(*site.Trouble))
		}
	}
	return nil
}

func printCollected(o *output, c api.Collected) {
	var rows [][]string
	row := func(what string, age *float64, amount, size string) {
		if age != nil {
			rows = append(rows, []string{what, text.Seconds(*age), amount, size})
		}
	}
	ages := c.OlderThan
	if ages.Jobs != nil && (ages.Logs == nil || *ages.Jobs < *ages.Logs) {
		ages.Logs = ages.Jobs
	}
	row("jobs", ages.Jobs, fmt.Sprintf("%s, %s", text.Count(c.Jobs, "job"), text.Count(c.Tasks, "task")), "")
	row("logs", ages.Logs, "of "+text.Count(c.Logs.Items, "job"), text.Size(&c.Logs.Bytes))
	row("checkpoints", ages.Checkpoints, "of "+text.Count(c.Checkpoints.Items, "task"), text.Size(&c.Checkpoints.Bytes))
	for _, site := range c.Sites {
		row("site "+string(site.Name), ages.Remote, text.Count(site.Items, "leftover"), text.Size(&site.Bytes))
	}
	removed := "REMOVED"
	if c.DryRun {
		removed = "WOULD REMOVE"
	}
	o.table([]string{"KIND", "OLDER THAN", removed, "SIZE"}, rows)
}

package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/live/backup"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store to a new file, also while jobs run",
		Long:  "Copy the jobs, their attempts and what was learned to a new file. Logs, sites.toml and duly.toml are not in it.",
		Args:  cobra.ExactArgs(1),
		RunE: onOwnStore(func(ctx context.Context, path string) error {
			err := backup.Write(ctx, a.home, path)
			if err == nil {
				a.err.printf("The store is backed up in %s.\n", text.Printable(path))
			}
			return err
		}),
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Replace the store with a backup",
		Long: `Replace the store with a backup, and keep the present one beside it. The daemon
must be stopped. Jobs that were unfinished at the backup are cancelled, since
their tasks may have run since; duly retry carries on with one. Tokens are
revoked, and their recurring jobs are paused.`,
		Args: cobra.ExactArgs(1),
		RunE: onOwnStore(func(ctx context.Context, path string) error {
			replaced, err := backup.Restore(ctx, a.home, path)
			if err != nil {
				return err
			}
			a.err.printf("The store is restored, without its tokens, whose recurring jobs are paused. " +
				"Jobs that were unfinished at the backup will be cancelled; `duly retry` carries on with one.\n")
			if replaced != "" {
				a.err.printf("The store that it replaces is in %s.\n", text.Printable(replaced))
			}
			return nil
		}),
	}
}

// onOwnStore is the action of a command that works on this machine's store and
// a file. It goes past the API, which so gives no caller a way to name a path.
func onOwnStore(run func(ctx context.Context, path string) error) func(*cobra.Command, []string) error {
	return action(func(ctx context.Context, args []string) error {
		if isRemote() {
			return usagef("this works on the store of this machine, and DULY_SERVER names another daemon; run it there, or unset DULY_SERVER")
		}
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		return run(ctx, path)
	})
}

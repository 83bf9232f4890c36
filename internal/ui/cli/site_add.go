package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/config"
	"github.com/duly-scheduler/duly/internal/live/driver/engines"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/client"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) siteAddCommand() *cobra.Command {
	keys := map[string]string{}
	var patience time.Duration
	cmd := a.reporting(&cobra.Command{
		Use:   "add KIND NAME [--KEY VALUE…]",
		Short: "Try out this machine, an SSH host or a cluster, and add it",
		Long: `Find out what a site has, install the runner there and run a test task. If that
works the site is added to sites.toml, and otherwise nothing changes.

KIND is ` + alternatives(engines.Specs().Kinds()) + `. Each key of sites.toml is a flag.`,
		Example: "  duly site add ssh lab1 --cpus 16\n  duly site add slurm hpc --host login1 --partition batch --setup 'module load cuda'" +
			"\n  duly site add kubernetes cloud --namespace lab --image python:3.13 --cpus 64",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("`duly site add` takes a kind and a name, as in `duly site add ssh lab1`")
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (kinds []cobra.Completion, _ cobra.ShellCompDirective) {
			if len(args) == 0 {
				kinds = engines.Specs().Kinds()
			}
			slices.Sort(kinds)
			return kinds, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: action(func(ctx context.Context, args []string) error {
			return a.addSite(ctx, config.SiteDraft{Kind: spec.SiteKind(args[0]), Name: model.SiteName(args[1]), Keys: keys}, patience)
		}),
	})
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	for _, key := range config.SiteKeys(engines.Specs()) {
		keyFlag(flags, key, keys)
	}
	patienceFlag(flags, &patience)
	return cmd
}

// alternatives joins words as in "a, b or c".
func alternatives(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// keyFlag declares the flag for a key of sites.toml.
func keyFlag(flags *pflag.FlagSet, key spec.SiteKey, keys map[string]string) {
	declare := flags.Func
	if key.Form == spec.FormSwitch {
		declare = flags.BoolFunc
	}
	declare(key.Name, key.Usage, func(typed string) (err error) {
		switch earlier := keys[key.Name]; {
		case key.Form == spec.FormWords:
			typed = text.Joined(",", earlier, typed)
		case key.Form == spec.FormArguments:
			typed = text.Joined(" ", earlier, typed)
		case key.Form == spec.FormFile && typed != "" && typed != "none" && !strings.HasPrefix(typed, "~/"):
			typed, err = filepath.Abs(typed) // in sites.toml it would begin beside that file
		}
		keys[key.Name] = typed
		return err
	})
	if key.Form == spec.FormWords || key.Form == spec.FormArguments {
		allowRepeats(flags, key.Name)
	}
}

func (a *app) addSite(ctx context.Context, draft config.SiteDraft, patience time.Duration) error {
	if !isRemote() {
		engines.CompleteKeys(draft.Kind, draft.Keys)
	}
	// All that can be refused without asking for a password comes first.
	entry, err := draft.Site(engines.Specs())
	if err != nil {
		return usageError{err}
	}
	sites, err := a.client.Sites(ctx)
	if err != nil {
		return err
	}
	isNew := !slices.ContainsFunc(sites, func(s api.Site) bool { return strings.EqualFold(string(s.Name), string(entry.Name)) })
	if isNew {
		a.err.printf("Trying out %s.\n", text.Printable(string(entry.Name)))
		if err := a.login(ctx, entry); err != nil {
			return usagef("site %s was not added: %w", entry.Name, err)
		}
	}
	if entry.Traits.ThisMachine && entry.Setup+entry.Workdir+entry.Runner != "" {
		a.err.printf("A local site ignores --setup, --workdir and --runner: its tasks get the environment that you submit them from.\n")
	}
	added, err := a.client.AddSite(ctx, api.NewSite(draft), patience)
	if _, refused := errors.AsType[*client.Refusal](err); refused {
		if isNew { // A driver's advice names keys of sites.toml, where this site is not yet.
			err = fmt.Errorf("%w\nEach key of sites.toml is a flag of `duly site add`, such as --setup, --workdir or --runner", err)
		}
		return errors.Join(err, a.logout(ctx, entry, sites))
	} else if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, added)
		return nil
	}
	file := a.home.Sites()
	if isRemote() {
		file = "the daemon's sites.toml"
	}
	a.printCheckup(added, "is added to "+text.Printable(file))
	if entry.Traits.ThisMachine && slices.ContainsFunc(sites, func(s api.Site) bool { return s.Kind == entry.Kind && s.Name != entry.Name }) {
		a.err.printf("This machine now holds several sites, which book it independently. Give each its own share in sites.toml.\n")
	}
	return nil
}

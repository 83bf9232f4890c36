package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/option"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/spec"
)

// simOptions is a scenario as the flags leave it, and what to do with it.
type simOptions struct {
	sim.Scenario
	sites, outages, silences, loads string // files
	cpus, seed                      int
	policies                        []string
	prefer                          spec.Preference
	out                             string
}

func (a *app) simCommand() *cobra.Command {
	o := simOptions{Scenario: sim.Scenario{Detect: sim.DefaultDetect, Late: model.LateRun, Confidence: 0.95}, seed: 1}
	names, summaries := []string{everyPolicy}, ""
	for _, entry := range catalog.All() {
		names, summaries = append(names, entry.Name), summaries+fmt.Sprintf("\n  %-22s %s", entry.Name, entry.Summary)
	}
	cmd := &cobra.Command{
		Use:   "sim WORKLOAD",
		Short: "Replay a log of jobs, and compare policies on it",
		Long: `Replay a log of jobs through duly's own scheduler, in a simulated world. Nothing
is run, and no daemon is needed.

A WORKLOAD is SWF, GWF, sacct output or CSV, plain or gzipped. The word
"example" names a small built-in one, with its own sites and outages.

Policies:` + summaries,
		Example: `  duly sim example --out results
  duly sim cluster.swf.gz --policy fcfs,easy,duly
  duly sim jobs.csv --sites sites.toml --outages outages.csv --late stop --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("`duly sim` takes one workload, not %d; with no log at hand, try `duly sim example`", len(args))
			}
			return nil
		},
		RunE: action(func(_ context.Context, args []string) error { return a.sim(&o, args[0]) }),
	}
	o.declare(cmd.Flags())
	cobra.CheckErr(errors.Join(
		cmd.MarkFlagDirname("out"),
		cmd.RegisterFlagCompletionFunc("policy", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("prefer", completePreference),
		cmd.RegisterFlagCompletionFunc("late", completeLateRule),
	))
	return a.reporting(cmd)
}

func (o *simOptions) declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	parsed(flags, &o.sites, value.ParseWord, "sites", "the sites, in a `FILE` like sites.toml")
	parsed(flags, &o.cpus, value.AtLeast(1), "cpus", "or one site of `N` CPUs (default: the size that the log states)")
	parsed(flags, &o.outages, value.ParseWord, "outages", "a CSV `FILE` of site,start,end")
	parsed(flags, &o.silences, value.ParseWord, "silences", "when sites work on out of reach, a CSV `FILE` of site,start,end")
	parsed(flags, &o.loads, value.ParseWord, "load", "other people's use of the sites, a CSV `FILE` of site,start,end,load")
	parsed(flags, &o.Detect, parseDelay, "detect", "the `DURATION` for which an outage or a silence goes unnoticed (default 30s)")
	parsed(flags, &o.FailChance, parseChance, "fail-chance", "the `CHANCE` that an attempt fails (default 0)")
	parsed(flags, &o.Retries, value.AtLeast(0), "retries", "try a failed task `N` more times")
	parsed(flags, &o.ProgressEvery, parseDelay, "progress", "let tasks report their progress every `DURATION`")
	parsed(flags, &o.QueueSpread, value.AtLeast(1), "queue-spread", "let waits in batch queues vary by a factor of about `N` (default 1)")

	list(flags, &o.policies, "policy", "the policies to compare: `NAME,...` or all (default duly)")
	parsed(flags, &o.Late, value.ParseLateRule, "late", "at a deadline, `run|stop` what is left (default run)")
	parsed(flags, &o.Confidence, value.ParseConfidence, "confidence", "the `CHANCE` that a promise needs (default 0.95)")
	parsed(flags, &o.prefer, value.ParsePreference, "prefer", option.Named("prefer").Help)
	parsed(flags, &o.seed, value.AtLeast(0), "seed", "the seed `N` of all that is drawn by lot (default 1)")
	parsed(flags, &o.out, value.ParseWord, "out", "write report.html, and each policy's CSV files, into this `FOLDER`")
}

// parseChance reads a chance from 0 to 1, such as 0.05 or 5%.
func parseChance(text string) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	chance, err := strconv.ParseFloat(digits, 64)
	if percent {
		chance /= 100
	}
	if inRange := chance >= 0 && chance <= 1; err != nil || !inRange {
		return 0, fmt.Errorf("%q is not a chance from 0 to 1; write it like 0.05 or 5%%", text)
	}
	return chance, nil
}

// parseDelay reads a duration that may be zero, or a bare number of seconds as in a workload.
func parseDelay(text string) (model.Duration, error) {
	if seconds, err := value.AtLeast(0)(strings.TrimSuffix(text, "s")); err == nil {
		return model.Duration(seconds) * model.Second, nil
	}
	return value.ParseDuration(text)
}

func (a *app) sim(o *simOptions, path string) error {
	if path == exampleWorkload && o.policies == nil {
		o.policies = examplePolicies
	}
	policies, err := policiesNamed(o.policies)
	if err != nil {
		return usagef("--policy: %w", err)
	}
	if err := o.load(path); err != nil {
		return usageError{err}
	}
	if err := o.makeFolders(policies); err != nil {
		return usageError{err}
	}
	runs, err := a.replayAll(o, policies)
	if err != nil {
		return err
	}
	return a.publish(o, path, runs)
}

const everyPolicy = "all"

// policiesNamed looks policies up, each once and in the order given.
func policiesNamed(names []string) (chosen []catalog.Entry, err error) {
	if len(names) == 0 {
		names = []string{catalog.Default}
	}
	for _, name := range names {
		entries := catalog.All()
		if !strings.EqualFold(name, everyPolicy) {
			entry, err := catalog.Named(name)
			if err != nil {
				return nil, err
			}
			entries = []catalog.Entry{entry}
		}
		for _, entry := range entries {
			if !slices.ContainsFunc(chosen, func(e catalog.Entry) bool { return e.Name == entry.Name }) {
				chosen = append(chosen, entry)
			}
		}
	}
	return chosen, nil
}

package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/option"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// parsed declares a flag whose value parse reads into target.
func parsed[T any](flags *pflag.FlagSet, target *T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
}

// list declares a flag that takes names with commas between, and may be repeated.
func list[T ~string](flags *pflag.FlagSet, target *[]T, name, usage string) {
	flags.Func(name, usage, func(text string) error { return option.AddNames(target, text) })
	allowRepeats(flags, name)
}

// optionFlag declares the flag of one of a job's options, which sets it in draft.
func optionFlag(flags *pflag.FlagSet, draft *option.Draft, name string) {
	o := option.Named(name)
	set := func(text string) error { return draft.Set(name, text) }
	if o.Switch {
		flags.BoolFunc(name, o.Help, set)
	} else {
		flags.Func(name, o.Help, set)
	}
	if o.List || name == "array" {
		allowRepeats(flags, name)
	}
}

var (
	completePreference = cobra.FixedCompletions([]string{string(spec.PreferSpeed), string(spec.PreferCost)}, cobra.ShellCompDirectiveNoFileComp)
	completeLateRule   = cobra.FixedCompletions([]string{string(model.LateRun), string(model.LateStop)}, cobra.ShellCompDirectiveNoFileComp)
)

func parsePatience(text string) (time.Duration, error) {
	patience, err := value.ParseDuration(text)
	if err == nil && patience > model.Day {
		err = fmt.Errorf("%q is longer than the limit of a day", text)
	}
	return time.Duration(patience) * time.Millisecond, err
}

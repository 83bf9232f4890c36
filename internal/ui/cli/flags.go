package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

// parsed declares a flag whose value parse reads into target.
func parsed[T any](flags *pflag.FlagSet, target *T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*target, err = parse(text)
		return err
	})
}

func parseDeadline(text string) (api.Time, error) {
	t, err := value.ParseTime(text, time.Now())
	return api.Time{Time: t.Truncate(time.Millisecond)}, err
}

func parseStart(text string) (api.Time, error) {
	t, err := value.ParseStart(text, time.Now())
	return api.Time{Time: t.Truncate(time.Millisecond)}, err
}

func parseEstimate(text string) (*api.Estimate, error) {
	estimate, err := value.ParseEstimate(text)
	return api.EstimateOf(estimate), err
}

func atLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.ParseInt(text, 10, 32)
		if errors.Is(err, strconv.ErrRange) && n > 0 {
			return 0, fmt.Errorf("%q is too large", text)
		}
		if err != nil || int(n) < least {
			return 0, fmt.Errorf("%q is not a whole number of %d or more", text, least)
		}
		return int(n), nil
	}
}

// list declares a flag that takes names with commas between, and may be repeated.
func list[T ~string](flags *pflag.FlagSet, target *[]T, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item == "" {
				return fmt.Errorf("%q has an empty name; write them as a,b,c", text)
			}
			*target = append(*target, T(item))
		}
		return nil
	})
	allowRepeats(flags, name)
}

// envFlag declares --env, which adds its variables to target, and their names to export.
func envFlag(flags *pflag.FlagSet, target, export *[]api.Exact) {
	flags.Func("env", "set `NAME=VALUE` for the tasks, or pass NAME on; may be repeated", func(text string) error {
		name, _, hasValue := strings.Cut(text, "=")
		if name == "" {
			return errors.New("the variable has no name; write NAME=VALUE or NAME")
		}
		if !hasValue {
			current, set := os.LookupEnv(name)
			if !set {
				return fmt.Errorf("%s is not set here; export it, or write %[1]s=VALUE", name)
			}
			text += "=" + current
		}
		*target, *export = append(*target, api.Exact(text)), append(*export, api.Exact(name))
		return nil
	})
}

func preferFlag(flags *pflag.FlagSet, target *api.Preference) {
	parsed(flags, target, func(text string) (api.Preference, error) {
		preference := api.Preference(strings.ToLower(text))
		if preference != api.PreferSpeed && preference != api.PreferCost {
			return "", fmt.Errorf("%q is neither speed nor cost", text)
		}
		return preference, nil
	}, "prefer", "choose by `speed|cost` among the sites that keep the promise (default speed)")
}

var (
	completePreference = cobra.FixedCompletions([]string{string(api.PreferSpeed), string(api.PreferCost)}, cobra.ShellCompDirectiveNoFileComp)
	completeLateRule   = cobra.FixedCompletions([]string{string(model.LateRun), string(model.LateStop)}, cobra.ShellCompDirectiveNoFileComp)
)

// paths declares a flag that takes one path each time, since a comma may be part of one.
func paths(flags *pflag.FlagSet, target *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		path, err := parseWord(text)
		*target = append(*target, path)
		return err
	})
	allowRepeats(flags, name)
}

// arrayFlag declares --array, whose ranges add up if it is repeated.
func arrayFlag(flags *pflag.FlagSet, target *spec.Sweep) {
	var ranges []string
	parsed(flags, target, func(text string) (spec.Sweep, error) {
		ranges = append(ranges, text)
		return spec.ParseArray(strings.Join(ranges, ","))
	}, "array", "a task for each {i} in a `RANGE`, such as 1-500")
	allowRepeats(flags, "array")
}

func parseSeconds(text string) (float64, error) {
	duration, err := value.ParseDuration(text)
	return duration.Seconds(), err
}

func parseLateRule(text string) (model.LateRule, error) {
	rule := model.LateRule(strings.ToLower(text))
	if rule != model.LateRun && rule != model.LateStop {
		return "", fmt.Errorf("%q is neither run nor stop", text)
	}
	return rule, nil
}

// parseWord refuses an empty value, which is more likely an unset shell
// variable than a wish for the default.
func parseWord(text string) (string, error) {
	if text == "" {
		return "", errors.New("the value is empty")
	}
	return text, nil
}

func parseKey(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", fmt.Errorf("%q is not UTF-8 text", text)
	}
	return parseWord(text)
}

func parseName(text string) (string, error) { return text, spec.CheckJobName(text) }

func parsePatience(text string) (time.Duration, error) {
	patience, err := value.ParseDuration(text)
	if err == nil && patience > model.Day {
		err = fmt.Errorf("%q is longer than the limit of a day", text)
	}
	return time.Duration(patience) * time.Millisecond, err
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/duly-scheduler/duly/internal/input/jobfile"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

var (
	// wholeKeys are about a pipeline as a whole. All other keys at the top of its file are defaults for its steps.
	wholeKeys = []string{"name", "key", "by", "late", "confidence", "require-promise", "dry-run", "wait", "notify", jobfile.AfterKey}
	listKeys  = []string{"site", "needs", "in", "out", "env", jobfile.AfterKey}
	sweepKeys = []string{"array", "each", "split"}
)

// jobFile is run's -f, with the flags that were typed beside it. Those count
// as keys at the top of the file, in place of the file's own.
type jobFile struct {
	path  string
	typed []jobfile.Setting // their Line is 0

	recurs bool // as in runOptions
}

// declare adds -f to the flags of run, and has those note what they are given.
func (f *jobFile) declare(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		beforeSet(flag, func(text string) error {
			f.typed = append(f.typed, jobfile.Setting{Key: flag.Name, Values: []string{text}})
			return nil
		})
	})
	flags.StringVarP(&f.path, "file", "f", "", "submit the job or pipeline in this TOML `FILE`")
}

// options reads the file into a complete submission: a pipeline, or one job if it has no steps.
func (f *jobFile) options() (runOptions, error) {
	file, err := f.read()
	if err != nil {
		return runOptions{}, err
	}
	top := overridden(file.Settings, f.typed)
	if len(file.Steps) == 0 {
		return f.job(top, f.path)
	}
	defaults := slices.DeleteFunc(slices.Clone(top), func(s jobfile.Setting) bool { return slices.Contains(wholeKeys, s.Key) || typedEnv(s) })
	own := slices.DeleteFunc(top, func(s jobfile.Setting) bool {
		return !slices.Contains(wholeKeys, s.Key) && !typedEnv(s) && s.Key != "dir"
	})
	whole, err := f.job(append(own, jobfile.Setting{Key: jobfile.CommandKey, Values: []string{"duly", "run", "-f", f.path}}), f.path)
	if err != nil {
		return whole, err
	}
	for _, step := range file.Steps {
		submitted, err := f.step(step, defaults)
		if err != nil {
			return whole, err
		}
		whole.Steps = append(whole.Steps, submitted)
	}
	return whole, nil
}

// typedEnv tells a variable that may be a secret from one that stands in a file anyway.
func typedEnv(s jobfile.Setting) bool { return s.Key == "env" && s.Line == 0 }

func (f *jobFile) read() (jobfile.JobFile, error) {
	keys, flags := map[string]bool{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	new(runOptions).declare(flags)
	flags.VisitAll(func(flag *pflag.Flag) { keys[flag.Name] = slices.Contains(listKeys, flag.Name) })
	file, err := os.Open(f.path)
	if err != nil {
		return jobfile.JobFile{}, err
	}
	defer file.Close()
	return jobfile.ReadJobFile(f.path, file, keys)
}

// overridden returns settings, after those defaults that they do not replace. Variables add up.
func overridden(defaults, settings []jobfile.Setting) []jobfile.Setting {
	return append(slices.DeleteFunc(slices.Clone(defaults), func(d jobfile.Setting) bool {
		return d.Key != "env" && slices.ContainsFunc(settings, func(s jobfile.Setting) bool { return s.Key == d.Key || isSweep(s) && isSweep(d) })
	}), settings...)
}

func isSweep(s jobfile.Setting) bool { return slices.Contains(sweepKeys, s.Key) }

func (f *jobFile) step(step jobfile.Step, defaults []jobfile.Setting) (api.Step, error) {
	for _, s := range step.Settings {
		if slices.Contains(wholeKeys, s.Key) {
			return api.Step{}, fmt.Errorf("%s: step %s: %s is for the whole pipeline; move it to the top of the file, above the first step", f.at(s.Line), step.Name, s.Key)
		}
	}
	settings := overridden(defaults, step.Settings)
	submitted := api.Step{After: step.After, Place: fmt.Sprintf("%s: step %s", f.at(step.Line), step.Name)}
	for _, s := range settings {
		if s.Key == "env" {
			submitted.Vars = append(submitted.Vars, s.Values...)
		}
	}
	// Typed variables reach the step from the pipeline, but may hold the step's placeholders.
	typed := slices.DeleteFunc(slices.Clone(f.typed), func(s jobfile.Setting) bool { return !typedEnv(s) })
	o, err := f.job(append(settings, typed...), submitted.Place)
	o.Name, o.Env, o.Export = step.Name, nil, nil
	submitted.Job = o.Submission
	return submitted, err
}

// job hands settings to the flags of run. An error that no one of them is to blame for is put at place.
func (f *jobFile) job(settings []jobfile.Setting, place string) (o runOptions, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	o.declare(flags)
	o.dir, o.recurs = filepath.Dir(f.path), f.recurs
	var command []string
	sweep := ""
	for _, s := range settings {
		if s.Key == jobfile.CommandKey {
			command = s.Values
			continue
		}
		if isSweep(s) {
			if sweep != "" && sweep != s.Key {
				return o, fmt.Errorf("%s: %s and %s cannot be in one job; give each a step of its own", f.at(s.Line), sweep, s.Key)
			}
			sweep = s.Key
		}
		for _, text := range s.Values {
			if (s.Key == "dir" || s.Key == "each") && s.Line > 0 && text != "" && !filepath.IsAbs(text) {
				text = filepath.Join(filepath.Dir(f.path), text)
			}
			if err := flags.Lookup(s.Key).Value.Set(text); errors.Is(err, strconv.ErrSyntax) {
				return o, fmt.Errorf("%s: %s: write true or false, not %q", f.at(s.Line), s.Key, text)
			} else if err != nil {
				return o, fmt.Errorf("%s: %s: %w", f.at(s.Line), s.Key, err)
			}
		}
	}
	if len(command) == 0 {
		return o, fmt.Errorf(`%s: there is no command to run; add one such as command = ["./fit", "-n", "5"]`, place)
	}
	if err := o.complete(command); err != nil {
		return o, fmt.Errorf("%s: %w", place, err)
	}
	return o, nil
}

func (f *jobFile) at(line int) string { return fmt.Sprintf("%s, line %d", f.path, line) }

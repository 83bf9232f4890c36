package input

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/duly-scheduler/duly/internal/input/text"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// The limits of a job file.
const (
	MaxJobFile = 8 << 20 // bytes of text
	MaxSteps   = 20_000
)

// The keys that a job file has beside the flags of run, or that mean more there.
const (
	CommandKey = "command"
	AfterKey   = "after"
	stepsKey   = "steps"
)

// JobFile is a job file whose keys are known and whose steps are in order.
// What the values mean is for the flags of run to say.
type JobFile struct {
	Settings []Setting // those at the top
	Steps    []Step    // each after those that it waits for
}

// Step is one table under steps.
type Step struct {
	Name     string
	Line     int
	After    []int     // places in Steps
	Settings []Setting // all but after
}

// Setting is a key, spelled as its flag is, with its values as they would be typed after it.
type Setting struct {
	Key    string
	Values []string
	Line   int
}

// ReadJobFile reads a job file. flags are the keys that it may have, each with whether it takes a list.
func ReadJobFile(name string, r io.Reader, flags map[string]bool) (JobFile, error) {
	lines := text.NewReader(name, r, MaxJobFile)
	root, err := readTOML(lines)
	if err != nil {
		return JobFile{}, err
	}
	reader := jobReader{lines: lines, setters: map[string]setter{}}
	reader.accept(CommandKey, tomlValue.command)
	for flag, listed := range flags {
		switch {
		case flag == "env":
			reader.accept(flag, tomlValue.variables)
		case listed:
			reader.accept(flag, tomlValue.words)
		default:
			reader.accept(flag, tomlValue.oneWord)
		}
	}

	var file JobFile
	var steps []*node
	if i := slices.IndexFunc(root.children, func(n *node) bool { return wording.Key(n.key) == stepsKey }); i >= 0 {
		if steps = root.children[i].children; !root.children[i].isTable() {
			return file, lines.Errorf(root.children[i].line, "give each step a table with its name, such as [steps.fetch]")
		}
	}
	if len(steps) > MaxSteps {
		return file, lines.Errorf(steps[MaxSteps].line, "this is past the limit of %d steps; make those that are alike one step, with array or each", MaxSteps)
	}
	reader.setters[stepsKey] = func(tomlValue) error { return nil }
	if file.Settings, err = reader.settings(root, ""); err != nil {
		return file, err
	}
	delete(reader.setters, stepsKey)
	for _, n := range steps {
		step, err := reader.step(n)
		if err != nil {
			return file, err
		}
		file.Steps = append(file.Steps, step)
	}
	file.Steps, err = orderSteps(lines, file.Steps)
	return file, err
}

type jobReader struct {
	lines   *text.Reader
	setters map[string]setter
	found   []Setting // in the table at hand
}

func (r *jobReader) accept(flag string, read func(tomlValue) ([]string, error)) {
	r.setters[wording.Key(flag)] = func(v tomlValue) error {
		values, err := read(v)
		r.found = append(r.found, Setting{Key: flag, Values: values})
		return err
	}
}

func (r *jobReader) settings(n *node, prefix string) ([]Setting, error) {
	r.found = nil
	given, err := n.decode(r.lines, prefix, r.setters)
	for i := range r.found {
		r.found[i].Line = given[wording.Key(r.found[i].Key)]
	}
	return r.found, err
}

func (r *jobReader) step(n *node) (step Step, err error) {
	if !n.isTable() {
		return step, r.lines.Errorf(n.line, "%s is not a step; put it under a step's table, such as [steps.fetch], or at the top of the file", wording.Quote(n.key))
	}
	step = Step{Name: n.key, Line: n.line}
	step.Settings, err = r.settings(n, "step "+n.key+": ")
	return step, err
}

// word returns a value as it would be typed after a flag.
func (v tomlValue) word() (string, error) {
	switch raw := v.raw.(type) {
	case bool:
		return strconv.FormatBool(raw), nil
	case float64:
		return strconv.FormatFloat(raw, 'f', -1, 64), nil
	case time.Time:
		return raw.Format(time.RFC3339), nil
	case toml.LocalDateTime:
		return raw.LocalDate.String() + " " + raw.LocalTime.String(), nil
	case toml.LocalDate, toml.LocalTime:
		return fmt.Sprint(raw), nil
	}
	return v.text()
}

func (v tomlValue) oneWord() ([]string, error) {
	word, err := v.word()
	return []string{word}, err
}

// words reads a list, or a value that stands for a list of one.
func (v tomlValue) words() ([]string, error) {
	if _, listed := v.raw.([]any); !listed {
		return v.oneWord()
	}
	return v.list()
}

// command takes no number with a point, which would reach the program spelled another way.
func (v tomlValue) command() ([]string, error) {
	args, err := v.arguments()
	if _, plain := v.raw.(string); plain && err != nil {
		return nil, v.want(`["sh", "-c", "..."] for what needs a shell`)
	}
	return args, err
}

// variables reads NAME=VALUE and NAME, or a table of names and values.
func (v tomlValue) variables() ([]string, error) {
	pairs, ok := v.raw.(map[string]any)
	if !ok {
		return v.words()
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		word, err := tomlValue{pairs[name]}.text()
		if err != nil {
			return nil, err
		}
		variables = append(variables, name+"="+word)
	}
	return variables, nil
}

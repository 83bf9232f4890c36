package jobfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// orderSteps turns the names in after into indexes, and puts each step behind
// those that it waits for. Otherwise they keep the file's order.
func orderSteps(lines *textfile.Reader, steps []step) ([]step, error) {
	o := stepOrder{lines: lines, steps: steps, byName: make(map[string]int, len(steps)), places: slices.Repeat([]int{unplaced}, len(steps))}
	for i, step := range steps {
		o.byName[step.Name] = i
	}
	for i := range steps {
		if err := o.place(i); err != nil {
			return nil, err
		}
	}
	return o.ordered, nil
}

type stepOrder struct {
	lines   *textfile.Reader
	steps   []step
	byName  map[string]int
	places  []int    // This holds each step's index in ordered, or else unplaced or onPath.
	path    []string // These steps are being placed, and each waits for the next.
	ordered []step
}

const (
	unplaced = -1
	onPath   = -2
)

// place adds step i to the order, after all that it waits for.
func (o *stepOrder) place(i int) error {
	if o.places[i] != unplaced {
		return nil
	}
	step := o.steps[i]
	o.places[i] = onPath
	o.path = append(o.path, step.Name)
	var after Setting
	if at := slices.IndexFunc(step.Settings, func(s Setting) bool { return s.Key == afterKey }); at >= 0 {
		after = step.Settings[at]
		step.Settings = slices.Delete(step.Settings, at, at+1)
	}
	for _, names := range after.Values {
		for name := range strings.SplitSeq(names, ",") {
			parent, err := o.find(strings.TrimSpace(name))
			if err != nil {
				return o.lines.Errorf(after.Line, "step %s: after: %w", step.Name, err)
			}
			if err := o.place(parent); err != nil {
				return err
			}
			step.After = append(step.After, o.places[parent])
		}
	}
	slices.Sort(step.After)
	step.After = slices.Compact(step.After)
	o.path = o.path[:len(o.path)-1]
	o.places[i] = len(o.ordered)
	o.ordered = append(o.ordered, step)
	return nil
}

// find returns the step that the last one on the path may wait for.
func (o *stepOrder) find(name string) (int, error) {
	const mostShown = 8
	i, known := o.byName[name]
	if !known {
		var names []string
		for _, step := range o.steps {
			names = append(names, step.Name)
		}
		if len(names) > mostShown && wording.Suggest(name, names) == "" {
			names = append(names[:mostShown], "...")
		}
		return 0, fmt.Errorf("there is no step %s; %s", wording.Quote(name), wording.Choices(name, names))
	}
	if o.places[i] != onPath {
		return i, nil
	}
	cycle := slices.Concat(o.path[len(o.path)-1:], o.path[slices.Index(o.path, name):])
	if len(cycle) > mostShown {
		cycle = slices.Replace(cycle, mostShown/2, len(cycle)-mostShown/2, "...")
	}
	return 0, fmt.Errorf("this makes a cycle, so none of it could start: %s; take out one of these", strings.Join(cycle, " after "))
}

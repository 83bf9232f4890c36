package daemon

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// mostNamed is the most tasks of a sweep whose outputs are handed on by name, where their folder would do.
	mostNamed = 1000
	// mostHanded is how many paths the steps of one pipeline may be handed in all.
	mostHanded = 1_000_000
)

// A handover makes each step's outputs inputs of the steps that come directly
// after it, unless such a step says which of them it reads. Outputs always come
// home, so from there they reach any site.
type handover struct {
	outputs [][]string // of each step, as absolute paths
	handed  int
	// unnamed marks the steps that have inputs and no outputs, so that nobody knows beforehand what they bring home.
	unnamed map[int]bool
}

func (h *handover) give(place int, step *Step) {
	h.unnamed[place] = len(step.In) > 0 && len(step.Out) == 0
	for _, out := range step.Out {
		paths := step.Sweep.Expand([]string{out}, 1)
		switch tasks, folder := step.Sweep.Len(), fixedFolder(out); {
		case paths[0] == out:
		case tasks > mostNamed && folder != "." || tasks > mostHanded:
			paths = []string{folder}
		default:
			for task := 2; task <= tasks; task++ {
				paths = append(paths, step.Sweep.Expand([]string{out}, model.TaskNumber(task))...)
			}
		}
		for _, path := range paths {
			h.outputs[place] = append(h.outputs[place], filepath.Join(step.Dir, path))
		}
	}
}

// fixedFolder returns the folder above a path's first placeholder.
func fixedFolder(path string) string {
	before, _, _ := strings.Cut(path, "{")
	return filepath.Dir(before)
}

// take gives a step the outputs of each parent that its own inputs say nothing
// about. It leaves the step's choice of sites as its own files made it: that its
// inputs could travel does not say that its program and its results would.
func (h *handover) take(step *Step) error {
	declared := declaredInputsOf(step)
	in := slices.Clone(step.In)
	has := map[string]bool{}
	for _, parent := range step.After {
		h.handed += len(h.outputs[parent])
		if h.handed > mostHanded {
			return fmt.Errorf("the steps hand on more than the limit of %d paths; name folders in out", mostHanded)
		}
		if slices.ContainsFunc(h.outputs[parent], declared.overlap) {
			continue
		}
		for _, output := range h.outputs[parent] {
			switch path, err := filepath.Rel(step.Dir, output); {
			case err != nil || !filepath.IsLocal(path):
				step.Spec.Rooted = len(step.Spec.Sites) == 0 && step.Spec.Image == "" // only at home does it see beyond its folder
			case !has[path]:
				has[path] = true
				in = append(in, path)
			}
		}
	}
	step.In = in
	return nil
}

// needsUnnamed reports whether a step would run among copies and miss what a parent brought home
// without naming it. A step that has inputs of its own is taken to name those that it reads.
func (h *handover) needsUnnamed(step *Step) bool {
	return len(step.In) == 0 && len(step.Out) > 0 && slices.ContainsFunc(step.After, func(parent int) bool { return h.unnamed[parent] })
}

// declaredInputs holds the absolute paths that a step's first task reads, and the folders above them.
type declaredInputs struct {
	paths   map[string]bool
	parents map[string]bool
}

func declaredInputsOf(step *Step) declaredInputs {
	declared := declaredInputs{paths: map[string]bool{}, parents: map[string]bool{}}
	for _, in := range step.Sweep.Expand(step.In, 1) {
		path := filepath.Join(step.Dir, in)
		declared.paths[path] = true
		for ; path != "/"; path = filepath.Dir(path) {
			declared.parents[filepath.Dir(path)] = true
		}
	}
	return declared
}

// overlap reports whether an output is a declared input, holds one or lies within one.
func (d declaredInputs) overlap(output string) bool {
	if d.parents[output] {
		return true
	}
	for path := output; path != "/"; path = filepath.Dir(path) {
		if d.paths[path] {
			return true
		}
	}
	return false
}

package daemon

import (
	"fmt"
	"path/filepath"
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
// after it and declare no inputs of their own. Outputs always come home, so from there they reach any site.
type handover struct {
	outputs [][]string // of each step, as absolute paths
	handed  int
}

func (h *handover) give(place int, step *Step) {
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

// take gives its parents' outputs to a step that declares no inputs. It leaves
// the step's choice of sites as its own files made it: that its inputs could
// travel does not say that its program and its results would.
func (h *handover) take(step *Step) error {
	if len(step.In) > 0 {
		return nil
	}
	var in []string
	has := map[string]bool{}
	for _, parent := range step.After {
		if h.handed += len(h.outputs[parent]); h.handed > mostHanded {
			return fmt.Errorf("the steps hand on more than the limit of %d paths; name folders in out", mostHanded)
		}
		for _, output := range h.outputs[parent] {
			switch path, err := filepath.Rel(step.Dir, output); {
			case err != nil || !filepath.IsLocal(path):
				step.Spec.Rooted = len(step.Spec.Sites) == 0 && step.Spec.Image == "" // only at home does it see beyond its folder
			case !has[path]:
				has[path], in = true, append(in, path)
			}
		}
	}
	step.In = in
	return nil
}

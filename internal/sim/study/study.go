// Package study reruns the experiments of the three papers that duly implements.
//
// No paper gives enough of its set-up to reproduce its numbers, so each
// scenario here was fixed before it was first run. The published figures are
// printed beside ours, and nothing is fitted to them.
package study

import (
	"context"
	"fmt"
	"strings"
)

// Seeds is how often a study draws each of its scenarios.
const Seeds = 30

// Study is one paper's experiment.
type Study struct {
	Name  string
	Paper string

	experiment func(*runner) ([]Table, []Claim)
}

// All returns the studies.
func All() []Study {
	return []Study{
		{"dhc", "Gokuldev, Sowtharya and Manishankar: Deadline Hit Count", deadlineHitCount},
		{"biggest-hole", "Suganya: Biggest Hole", biggestHole},
		{"ahswdg", "Saxena, Kumar, Kumar and Saxena: AHSWDG", ahswdgStudy},
	}
}

// Named returns the study of that name, in any letter case.
func Named(name string) (Study, error) {
	var names []string
	for _, s := range All() {
		if strings.EqualFold(s.Name, name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Study{}, fmt.Errorf("there is no study %q; choose from %s", name, strings.Join(names, ", "))
}

// Options say how a study is run.
type Options struct {
	Seeds    int                   // two or more
	Full     bool                  // also run what takes many minutes
	Progress func(scenario string) // told of each as it begins, unless nil
}

// Run runs the study on all CPUs. The same options always give the same report.
func (s Study) Run(ctx context.Context, options Options) (*Report, error) {
	l := &runner{Options: options, ctx: ctx}
	tables, claims := s.experiment(l)
	if l.err != nil {
		return nil, fmt.Errorf("study %s: %w", s.Name, l.err)
	}
	return &Report{s.Name, s.Paper, options.Seeds, tables, claims}, nil
}

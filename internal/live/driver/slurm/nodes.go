package slurm

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/spool"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// nodeOf returns the node that a job's script began on.
func nodeOf(dir spool.Dir) model.NodeName {
	text, _ := os.ReadFile(dir.File(nodeFile)) // Without it, a failure counts against the whole site.
	return model.NodeName(strings.TrimSpace(string(text)))
}

// submit calls sbatch for a job that keeps off some nodes. If Slurm has no
// others that suit, or no longer knows those, it submits without the exclusion.
func (d *Driver) submit(ctx context.Context, script string, options []string, exclude []model.NodeName) error {
	if len(exclude) > 0 {
		_, err := d.slurm.run(ctx, script, "sbatch", append(slices.Clip(options), excluding(options, exclude))...)
		if !refusedExclusion(err) {
			return err
		}
	}
	_, err := d.slurm.run(ctx, script, "sbatch", options...)
	return err
}

// excluding returns the option that keeps a job off nodes, and off those that
// the site's own options name, which it would otherwise replace.
func excluding(options []string, nodes []model.NodeName) string {
	var names []string
	for i, option := range options {
		name, value, joined := strings.Cut(option, "=")
		if short, is := strings.CutPrefix(option, "-x"); is {
			value, joined = short, short != ""
		} else if name != "--exclude" {
			continue
		}
		if !joined && i+1 < len(options) {
			value = options[i+1]
		}
		names = []string{value}
	}
	for _, node := range nodes {
		names = append(names, string(node))
	}
	return "--exclude=" + strings.Join(names, ",")
}

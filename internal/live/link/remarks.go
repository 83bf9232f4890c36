package link

import (
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/core"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// tellOmissions has an attempt's end name what the task did to its folder that is not done at home.
func tellOmissions(ended *core.Ended, outputs files.Delivery) {
	if removed := outputs.Removed; len(removed) > 0 {
		addRemark(ended, fmt.Sprintf("it removed %q%s at the site, but duly deletes nothing at home", removed[0], andMore(len(removed))))
	}
	if skipped := outputs.Skipped; len(skipped) > 0 {
		addRemark(ended, fmt.Sprintf("duly left out links that are absolute, or lead out of the task's folder or in a circle: %q%s", skipped[0], andMore(len(skipped))))
	}
}

// tellConflicts fails an attempt whose outputs could not all take their places. A rerun would meet the same files.
func tellConflicts(ended *core.Ended, conflicts []files.Conflict, plan files.Plan) {
	displacing := slices.DeleteFunc(slices.Clone(conflicts), func(c files.Conflict) bool { return !c.Displaces })
	refused := slices.DeleteFunc(slices.Clone(conflicts), func(c files.Conflict) bool { return c.Displaces })
	if len(refused) > 0 {
		cause, fix := "changed at home while the task ran", "keep the one that you want"
		if plan.Guard.SweepBegan != 0 {
			cause, fix = "got other bytes from another task, or at home", "give each task a file of its own, with a placeholder in its name"
			if len(plan.Out) == 0 {
				fix += ", or name only the results with --out"
			}
		}
		ended.Outcome, ended.Final, ended.Exit.Code = model.Failed, true, nil
		addRemark(ended, fmt.Sprintf("%q%s %s, so this task's version is kept as %q; %s", refused[0].Path, andMore(len(refused)), cause, refused[0].KeptAs, fix))
	}
	if len(displacing) > 0 {
		addRemark(ended, fmt.Sprintf("it replaced %q%s, written while an earlier attempt ran in place, and the earlier version is kept as %q",
			displacing[0].Path, andMore(len(displacing)), displacing[0].KeptAs))
	}
}

func addRemark(ended *core.Ended, remark string) {
	if ended.Exit.Message != "" {
		ended.Exit.Message += "; "
	}
	ended.Exit.Message += remark
}

// andMore stands for all but the first of so many paths.
func andMore(paths int) string {
	if paths == 1 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", paths-1)
}

package cli

import (
	"context"
	"fmt"

	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// failuresShown is how many groups of failures, and tasks of each, the end of a wait shows.
const failuresShown = 3

func (a *app) logFailures(ctx context.Context, job api.Job, ref spec.Ref, all bool) error {
	limit := a.limit(all)
	failures, err := a.client.Failures(ctx, ref, limit)
	if err != nil {
		return err
	}
	if limit > 0 {
		failures.Groups = failures.Groups[:min(limit, len(failures.Groups))]
	}
	switch {
	case a.json:
		printJSON(a.out, failures)
	case failures.Total == 0:
		a.err.printf("Job %d has no failed tasks.\n", ref.ID)
	default:
		printFailures(a.out, job, failures.Groups)
	}
	shown := 0
	for _, group := range failures.Groups {
		shown += len(group.Attempts)
	}
	a.noteCut(shown, failures.Total, "failed tasks")
	return nil
}

func printFailures(o *output, job api.Job, groups []api.FailureGroup) {
	width := len(fmt.Sprint(*job.ID, ".", job.Tasks.Total))
	for _, group := range groups {
		o.printf("%s: %s\n", text.Count(group.Count, "task"), o.paint(bad, text.Exit(group.Exit)))
		if group.Line != nil && *group.Line != orZero(group.Message) {
			o.printf("  > %s\n", text.Printable(*group.Line))
		}
		if job.Tasks.Total == 1 && len(group.Attempts[0].Params) == 0 {
			continue
		}
		for _, attempt := range group.Attempts {
			o.printf("  %-*s  %s\n", width, text.TaskLabel(attempt), text.Params(attempt))
		}
		if rest := group.Count - len(group.Attempts); rest > 0 {
			o.printf("  and %d more\n", rest)
		}
	}
}

func printRemarks(o *output, failures api.Failures) {
	rest := failures.Remarked
	for _, remark := range failures.Remarks {
		who := "Task " + spec.Ref{ID: remark.Job, Task: remark.Task}.String()
		if remark.Count > 1 {
			who += fmt.Sprintf(" and %d more", remark.Count-1)
		}
		o.printf("%s: %s\n", who, text.Printable(remark.Message))
		rest -= remark.Count
	}
	if rest > 0 {
		o.printf("`duly show --all` has the messages of %s.\n", text.Count(rest, "other task"))
	}
}

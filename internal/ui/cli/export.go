package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

func (a *app) exportCommand() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "export",
		Short: "Print this daemon's history as a workload to replay",
		Long: `Print a workload CSV with a row for each task that ran to its own end, done or
failed. The run time of any other task is not known, so it is left out and counted.`,
		Example:           "  duly export > history.csv\n  duly sim history.csv --cpus 64 --policy duly,easy",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(a.export),
	})
}

func (a *app) export(ctx context.Context, _ []string) error {
	jobs := []api.PastJob{}
	for last := model.JobID(0); ; last = jobs[len(jobs)-1].ID {
		page, err := a.client.History(ctx, last)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
		jobs = append(jobs, page...)
	}
	if a.json {
		printJSON(a.out, jobs)
		return nil
	}
	rows, leftOut := rowsOf(jobs)
	if workload.WriteCSV(a.out, rows) != nil {
		return nil //nolint:nilerr // the output reports its own failure
	}
	a.err.printf("Exported %s.\n", text.Count(len(rows), "task"))
	if leftOut > 0 {
		a.err.printf("Left out %s with no known run time: waiting, running, cancelled or dropped.\n", text.Count(leftOut, "task"))
	}
	return nil
}

// rowsOf returns a row for each task with a run time, and counts the others.
func rowsOf(jobs []api.PastJob) (rows []workload.Row, leftOut int) {
	first := map[model.JobID]int{}
	var submit model.Time
	for _, job := range jobs {
		leftOut += job.Total - len(job.Tasks)
		if len(job.Tasks) == 0 {
			continue
		}
		submit = max(submit, model.Time(job.Submitted.UnixMilli())) // the clock may have been set back
		row := workload.Row{
			ID: fmt.Sprint(job.ID), User: job.User, Name: text.Printable(job.Kind), CPUs: job.CPUs,
			Submit: submit, NotBefore: model.Time(job.NotBefore.UnixMilli()), Deadline: model.Never, Estimate: model.Seconds(orZero(job.Estimate)),
			More: &workload.More{
				Memory: job.Memory, GPUs: job.GPUs, InputBytes: job.InputBytes, OutputBytes: job.OutputBytes, Backups: job.Backups,
				Checkpoints: job.CheckpointCost != nil, CheckpointCost: model.Seconds(orZero(job.CheckpointCost)),
			},
		}
		if job.Deadline.Known() {
			row.Deadline = model.Time(job.Deadline.UnixMilli())
		}
		for _, parent := range job.After {
			if index, exported := first[parent]; exported {
				row.More.After = append(row.More.After, index)
			}
		}
		first[job.ID] = len(rows)
		for _, task := range job.Tasks {
			row.Runtime = model.Seconds(task.Runtime)
			if job.Total > 1 {
				// Not 7.10, which a spreadsheet would save as 7.1.
				row.ID, row.More.Job = fmt.Sprintf("%d_%d", job.ID, task.Task), fmt.Sprint(job.ID)
			}
			rows = append(rows, row)
		}
	}
	return rows, leftOut
}

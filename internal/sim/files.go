package sim

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// WriteJobs writes jobs.csv: one line for each row that was submitted.
func (r *Result) WriteJobs(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"id", "outcome", "promised", "chance", "start", "finish"}) // errors stay until Flush
	for row, fate := range r.jobs {
		chance := ""
		if !math.IsNaN(fate.Chance) {
			chance = strconv.FormatFloat(fate.Chance, 'f', -1, 64)
		}
		_ = out.Write([]string{
			workload.Text(row.ID), fate.Outcome.String(), strconv.FormatBool(fate.Promised), chance, seconds(fate.Start), seconds(fate.Finish),
		})
	}
	out.Flush()
	return out.Error()
}

// WriteAttempts writes attempts.csv.
func (r *Result) WriteAttempts(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"job", "site", "start", "end", "outcome", "checkpoints", "from", "to"})
	for _, a := range r.Attempts {
		_ = out.Write([]string{
			workload.Text(r.Scenario.Workload.Rows[a.Row].ID), string(r.Scenario.Sites[a.Site].Name), seconds(a.Start), seconds(a.End),
			string(a.Outcome), strconv.Itoa(int(a.Checkpoints)), seconds(a.From), seconds(a.To),
		})
	}
	out.Flush()
	return out.Error()
}

// WritePauses writes pauses.csv.
func (r *Result) WritePauses(w io.Writer) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"job", "site", "start", "end"})
	for _, p := range r.Pauses {
		a := &r.Attempts[p.Attempt]
		_ = out.Write([]string{workload.Text(r.Scenario.Workload.Rows[a.Row].ID), string(r.Scenario.Sites[a.Site].Name), seconds(p.Start), seconds(p.End)})
	}
	out.Flush()
	return out.Error()
}

func seconds[T model.Time | model.Duration](t T) string {
	if model.Time(t) == model.Never {
		return ""
	}
	return strconv.FormatFloat(model.Duration(t).Seconds(), 'f', -1, 64)
}

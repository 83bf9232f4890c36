package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/workload"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/sim"
	"github.com/duly-scheduler/duly/internal/ui/report"
	"github.com/duly-scheduler/duly/internal/ui/text"
)

// publish prints the comparison, and writes the report if there is a folder for it.
func (a *app) publish(o *simOptions, path string, runs []simRun) error {
	page := report.Report{Name: filepath.Base(path), Scenario: &o.Scenario, Skipped: runs[0].skipped}
	var scores []sim.Scores
	for _, run := range runs {
		scores, page.Digests = append(scores, run.scores), append(page.Digests, run.digest)
	}
	a.err.printf("Replayed %s\n", report.Summary(&o.Scenario, scores[0].Jobs))
	for _, skipped := range page.Skipped {
		a.err.printf("%s\n", a.err.paint(warningColour, report.SkipNote(skipped)))
	}
	first, newest := o.Workload.Rows[0].Submit, o.Workload.Rows[len(o.Workload.Rows)-1]
	last := max(newest.NotBefore.Add(newest.Runtime), first.Add(model.Seconds(scores[0].Makespan)))
	warnIfBeside(a.err, o.outages, o.Outages, func(s workload.Outage) bool { return s.Start <= last && s.End >= first })
	warnIfBeside(a.err, o.silences, o.Silences, func(s workload.Outage) bool { return s.Start <= last && s.End >= first })
	warnIfBeside(a.err, o.loads, o.Loads, func(s workload.Load) bool { return s.Start <= last && s.End >= first })
	if a.json {
		printJSON(a.out, scores)
	} else {
		a.printComparison(&o.Scenario, scores)
	}
	if o.out == "" {
		if path == exampleWorkload {
			a.err.printf("For charts, add --out FOLDER.\n")
		}
		return nil
	}
	file := filepath.Join(o.out, "report.html")
	if err := writeFile(file, page.Write); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	a.err.printf("The report is %s\n", text.Printable(file))
	return nil
}

// warnIfBeside catches a file of dates beside a log in seconds, or the reverse.
func warnIfBeside[Span workload.Outage | workload.Load](out *output, file string, spans []Span, meetsLog func(Span) bool) {
	if file != "" && len(spans) > 0 && !slices.ContainsFunc(spans, meetsLog) {
		out.printf("%s\n", out.paint(warningColour, "Nothing in "+text.Printable(file)+" falls within the log's time. Are both on the same clock?"))
	}
}

func (a *app) printComparison(scenario *sim.Scenario, scores []sim.Scores) {
	header, rows := []string{"POLICY"}, make([][]string, len(scores))
	width := len(header[0])
	for i := range rows {
		rows[i], width = []string{scores[i].Policy}, max(width, len(scores[i].Policy))
	}
	for _, column := range report.Compare(scenario, scores) {
		if !column.Brief {
			continue
		}
		widest := len(column.Name)
		for _, cell := range column.Cells {
			widest = max(widest, len(cell.Text))
		}
		width += len("  ") + widest
		if a.out.terminal && width >= a.out.width() {
			break // a figure that is cut short would mislead
		}
		header = append(header, strings.ToUpper(column.Name))
		for i, cell := range column.Cells {
			if cell.Best {
				cell.Text = a.out.paint(good, cell.Text)
			}
			rows[i] = append(rows[i], cell.Text)
		}
	}
	a.out.table(header, rows)
}

package cli

import (
	"context"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/sim/study"
)

// mostSeeds bounds a study's memory and time.
const mostSeeds = 1000

type studyOptions struct {
	study.Options
	out string
}

func (a *app) studyCommand() *cobra.Command {
	o := studyOptions{Options: study.Options{Seeds: study.Seeds}}
	var names []string
	var papers strings.Builder
	for _, s := range study.All() {
		names = append(names, s.Name)
		fmt.Fprintf(&papers, "\n  %-13s %s", s.Name, s.Paper)
	}
	cmd := &cobra.Command{
		Use:   "study NAME",
		Short: "Rerun the experiment of one of the three papers",
		Long: `Rerun a paper's experiment in the simulator, and test its claims. Each figure is
a mean over the seeds, with its 95% interval. The papers leave out most of their
set-up, so their figures stand beside ours and are not expected to match.

Studies:` + papers.String(),
		Example:   "  duly study biggest-hole --out plots",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("`duly study` takes one of: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: action(func(ctx context.Context, args []string) error { return a.study(ctx, &o, args[0]) }),
	}
	flags := cmd.Flags()
	parsed(flags, &o.out, value.ParseWord, "out", "write the plots, and the figures as study.json, into this `FOLDER`")
	parsed(flags, &o.Seeds, value.AtLeast(2), "seeds", "draw each scenario `N` times (default 30)")
	flags.BoolVar(&o.Full, "full", false, "run the policy duly in the large scenarios of dhc too, which takes many minutes")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return a.reporting(cmd)
}

func (a *app) study(ctx context.Context, o *studyOptions, name string) error {
	chosen, err := study.Named(name)
	if err != nil {
		return usageError{err}
	}
	if o.Seeds > mostSeeds {
		return usagef("--seeds: %d is more than the limit of %d", o.Seeds, mostSeeds)
	}
	if o.out != "" {
		if err := makeOutFolder(o.out); err != nil {
			return usageError{err}
		}
	}
	report, err := a.runStudy(ctx, chosen, o.Options)
	if err != nil {
		return err
	}
	if a.json {
		printJSON(a.out, report)
	} else {
		a.printStudy(report)
	}
	if o.out == "" {
		return nil
	}
	if err := writeStudy(o.out, report); err != nil {
		return err
	}
	a.err.printf("The plots are in %s.\n", o.out)
	return nil
}

func makeOutFolder(path string) error {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return fmt.Errorf("--out: %w; name a folder that you can write to", err)
	}
	return nil
}

func (a *app) runStudy(ctx context.Context, s study.Study, options study.Options) (*study.Report, error) {
	// A study keeps little and throws much away, so the collector would otherwise run all the time.
	const growth = 800
	defer debug.SetGCPercent(debug.SetGCPercent(growth))
	if a.err.terminal {
		options.Progress = func(scenario string) { a.err.printf("%s%s", clearLine, a.err.fit("Running "+scenario)) }
		defer a.err.printf(clearLine)
	}
	return s.Run(ctx, options)
}

func (a *app) printStudy(r *study.Report) {
	a.out.printf("%s\n", a.out.paint(strong, r.Paper))
	a.out.printf("Means of %d seeds, with 95%% intervals. The paper's figures come from another, unknown scenario.\n", r.Seeds)
	skipped := false
	for _, t := range r.Tables {
		a.out.printf("\n%s\n", a.out.paint(strong, titleOf(t)))
		header, rows := []string{t.By}, make([][]string, len(t.Rows))
		for i, label := range t.Rows {
			rows[i] = []string{label}
		}
		for _, column := range t.Columns {
			header = append(header, column.Policy)
			for i, cell := range column.Measured {
				rows[i], skipped = append(rows[i], interval(cell)), skipped || cell == nil
			}
			if column.Published != nil {
				header = append(header, "(paper)")
				for i, figure := range column.Published {
					rows[i] = append(rows[i], strconv.FormatFloat(figure, 'f', -1, 64))
				}
				for i := len(column.Published); i < len(rows); i++ {
					rows[i] = append(rows[i], "")
				}
			}
		}
		a.out.table(header, rows)
	}

	a.out.printf("\n%s\n", a.out.paint(strong, "The paper's claims, by the difference under each seed"))
	var rows [][]string
	for _, c := range r.Claims {
		paper := ""
		if c.Published != nil {
			paper = fmt.Sprintf("%.1f", *c.Published)
		}
		rows = append(rows, []string{string(c.Finding), interval(&c.Measured), paper, c.Text})
	}
	a.out.table([]string{"finding", "gain, %", "(paper)", "claim"}, rows)
	if skipped {
		a.err.printf("\nThe policy duly was left out where it is slow; --full runs it everywhere.\n")
	}
}

func titleOf(t study.Table) string {
	if t.Unit == "" {
		return t.Title
	}
	return t.Title + " (" + t.Unit + ")"
}

// interval writes an estimate to about three digits.
func interval(e *study.Estimate) string {
	if e == nil {
		return ""
	}
	decimals := 0
	for size := math.Abs(e.Mean) + e.Margin; size > 0 && size < 100 && decimals < 3; size *= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f ±%.*f", decimals, e.Mean, decimals, e.Margin)
}

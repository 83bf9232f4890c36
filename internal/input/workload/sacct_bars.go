package workload

import (
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/textfile"
)

// freeText are the columns that hold what users wrote, and so may hold a bar.
var freeText = []string{"JobName", "Comment", "AdminComment", "SystemComment", "Constraints", "WorkDir", "SubmitLine", "Extra", "Licenses"}

// hasBars reports whether the table is as sacct -P printed it, and not as a spreadsheet saved it.
func hasBars(lines *textfile.Reader, header table.Header) bool {
	line := headerLine(lines, header)
	return strings.Contains(line, "|") && !strings.Contains(line, `"`)
}

// barRows reads the rows of sacct -P, which quotes nothing: a value may start
// with a quote, or hold a bar or a line break. A row that cannot be read for that reason is skipped.
func barRows(s *sheet, header table.Header, c *collector) func() (table.Row, error) {
	title := headerLine(s.lines, header)
	columns := strings.Split(strings.TrimLeft(title, "# "), "|")
	s.places = locate(s.names, columns)
	free := slices.DeleteFunc(locate(freeText, columns), func(place int) bool { return place < 0 })
	slices.Sort(free)
	var cells []string
	return func() (table.Row, error) {
		for {
			line, err := s.lines.Next()
			if err != nil {
				return table.Row{}, err
			}
			if line.Number <= header.Line || line.Text == title || strings.Trim(line.Text, "| \t") == "" {
				continue
			}
			cells = slices.AppendSeq(cells[:0], strings.SplitSeq(line.Text, "|"))
			if len(cells) == len(columns) {
				return table.Row{Line: line.Number, Cells: trimAll(cells)}, nil
			} else if len(cells) < len(columns) {
				c.skip(line.Number, tooFewFields)
			} else if joined := joinSurplusCells(s, cells, len(cells)-len(columns), free); joined != nil {
				return table.Row{Line: line.Number, Cells: joined}, nil
			} else {
				c.skip(line.Number, strayBar)
			}
		}
	}
}

// maxReadings bounds how many ways of reading one row are tried.
const maxReadings = 1000

// joinSurplusCells reads a row that has too many cells, by joining some into its columns of free text. It returns nil
// unless the row can then be read, and is the same job in every way of doing so.
func joinSurplusCells(s *sheet, cells []string, surplus int, free []int) (joined []string) {
	var first slurmJob
	tried := 0
	agreed := readings(cells, surplus, free, func(reading []string) bool {
		trial := *s
		trial.row.Cells = trimAll(slices.Clone(reading))
		record := sacctRow(&trial)
		record.name = "" // which does not change what the job did
		tried++
		if trial.err == nil && joined == nil {
			joined, first = trial.row.Cells, record
		}
		return tried < maxReadings && (trial.err != nil || record == first)
	})
	if !agreed {
		return nil
	}
	return joined
}

// readings yields each way to join surplus cells to the free columns, which are
// in order, until yield returns false. It reports whether that never happened.
func readings(cells []string, surplus int, free []int, yield func([]string) bool) bool {
	if surplus == 0 {
		return yield(cells)
	}
	for i, place := range free {
		for n := surplus; n > 0 && (n == surplus || i+1 < len(free)); n-- {
			end := place + n + 1
			if !readings(slices.Concat(cells[:place], []string{strings.Join(cells[place:end], "|")}, cells[end:]), surplus-n, free[i+1:], yield) {
				return false
			}
		}
	}
	return true
}

func trimAll(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

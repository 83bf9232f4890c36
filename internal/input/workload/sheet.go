package workload

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// sheet reads a table's cells by the place of their column in a list of names.
// It keeps the first error, so that a row is read as a list of assignments.
type sheet struct {
	lines      *textfile.Reader
	rows       func() (table.Row, error)
	names      []string
	places     []int // of each of names among the cells, or -1
	row        table.Row
	count      int
	separators separators
	err        error
}

// openSheet finds the header of a table that must have the first required of names.
func openSheet(lines *textfile.Reader, names []string, required int) (*sheet, error) {
	header, err := table.FindHeader(lines, names)
	if err != nil {
		return nil, err
	}
	s := newSheet(lines, header, names)
	if i := slices.Index(s.places[:required], -1); i >= 0 {
		return nil, lines.Errorf(header.Line, "there is no column %q in %s; the header must name %s",
			names[i], wording.Quote(strings.Join(header.Columns, ",")), strings.Join(names[:required], ", "))
	}
	// Other columns are passed over, but a misspelt one would change the results unseen.
	for place, column := range header.Columns {
		near := wording.Suggest(column, names)
		if near != "" && len(near) > len("cpus") && !slices.Contains(s.places, place) && s.places[slices.Index(names, near)] < 0 {
			return nil, lines.Errorf(header.Line, "the column %s is unknown; rename it to %q, or to something unlike that", wording.Quote(column), near)
		}
	}
	return s, header.Check(lines)
}

func newSheet(lines *textfile.Reader, header table.Header, names []string) *sheet {
	return &sheet{
		lines: lines, rows: table.NewReader(lines, header).Next, names: names, places: locate(names, header.Columns),
		separators: separators{semicolons: strings.Contains(headerLine(lines, header), ";")},
	}
}

// headerLine returns the text of a header that has been found but not read.
func headerLine(lines *textfile.Reader, header table.Header) string {
	head, _ := lines.Peek(header.Line) // finding the header has read these without fault
	return head[len(head)-1].Text
}

// locate returns the place of each of names among columns, or -1.
func locate(names, columns []string) (places []int) {
	for _, name := range names {
		places = append(places, slices.IndexFunc(columns, func(column string) bool { return normalizeColumn(column) == normalizeColumn(name) }))
	}
	return places
}

// normalizeColumn returns a column's name such that "Run Time" is runtime.
func normalizeColumn(name string) string {
	return strings.ReplaceAll(wording.Key(strings.TrimSpace(name)), "_", "")
}

// next moves to the next row. When it returns false, err tells whether all were read.
func (s *sheet) next() bool {
	if s.err != nil {
		return false
	}
	s.row, s.err = s.rows()
	if errors.Is(s.err, io.EOF) {
		s.err = s.separators.err()
		return false
	}
	s.count++
	if s.count > MaxRows {
		s.err = tooManyRows(s.lines.Name())
	}
	return s.err == nil
}

// cell returns a cell of the row, which is empty if the table lacks the column.
func (s *sheet) cell(column int) string {
	if s.places[column] < 0 {
		return ""
	}
	return s.row.Cells[s.places[column]]
}

// word returns a cell of text, without the apostrophe that kept it from being a formula.
func (s *sheet) word(column int) string { return unescapeFormula(s.cell(column)) }

// fail records a fault of the row, unless there is one already.
func (s *sheet) fail(column int, err error) {
	if s.err == nil {
		s.err = s.errorAt(column, err)
	}
}

func (s *sheet) errorAt(column int, err error) error {
	return s.lines.Errorf(s.row.Line, "%s: %w", s.names[column], err)
}

// cellOr reads a cell, or returns otherwise if it holds no value.
func cellOr[T any](s *sheet, column int, read func(string) (T, error), otherwise T) T {
	switch s.cell(column) {
	case "", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "Unknown":
		return otherwise
	default:
		return requiredCell(s, column, read)
	}
}

// requiredCell reads a cell that must hold a value.
func requiredCell[T any](s *sheet, column int, read func(string) (T, error)) T {
	cell := s.cell(column)
	value, err := read(cell)
	if cell == "" {
		err = errors.New("the cell is empty; fill it in or remove the row")
	}
	if err != nil {
		s.fail(column, err)
	}
	s.separators.note(cell, func(err error) error { return s.errorAt(column, err) })
	return value
}

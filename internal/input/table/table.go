// Package table reads delimited text with a header, as spreadsheets and
// programs write it. It finds the separator and the header, passes over titles,
// empty rows and unnamed columns, and streams the rest row by row.
package table

import (
	"errors"
	"fmt"
	"slices"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// ErrRagged marks a row that does not fit the header. Reading may go on after it.
var ErrRagged = errors.New("the row does not fit the header")

// Row is one row below the header.
type Row struct {
	Line  int      // The row starts on this line.
	Cells []string // There is one for each column. The next row reuses the slice.
}

// Reader reads the rows of one table.
type Reader struct {
	Header
	lines *textfile.Reader
	raw   []string
	cells []string
}

// NewReader returns a reader of the rows below a header that FindHeader found in lines.
func NewReader(lines *textfile.Reader, header Header) *Reader {
	return &Reader{Header: header, lines: lines, cells: make([]string, len(header.Columns))}
}

// Next returns the next row that holds anything, or io.EOF. A header that
// comes again, as in files joined end to end, is not a row.
func (r *Reader) Next() (Row, error) {
	for {
		line, err := r.lines.Next()
		if err != nil {
			return Row{}, err
		}
		if line.Number <= r.Line {
			continue
		}
		if r.raw, err = split(r.raw[:0], line.Text, r.separator, r.lines.Next); err != nil {
			if errors.Is(err, errQuote) {
				err = r.lines.Errorf(line.Number, "%w", err)
			}
			return Row{}, err
		}
		if filled(r.raw) == 0 {
			continue
		}
		if width := r.indexes[len(r.indexes)-1] + 1; len(r.raw) < width || filled(r.raw[width:]) > 0 {
			return Row{Line: line.Number}, r.ragged(line, width)
		}
		for i, index := range r.indexes {
			r.cells[i] = r.raw[index]
		}
		if len(r.cells) == 1 || !slices.Equal(r.cells, r.Columns) {
			return Row{line.Number, r.cells}, nil
		}
	}
}

func (r *Reader) ragged(line textfile.Line, width int) error {
	fix := fmt.Sprintf("put quotes around a value that holds %q", r.separator)
	if len(r.raw) < width {
		fix = "fill in the row or remove it"
	}
	return r.lines.Errorf(line.Number, "%w: line %d has %d columns, and %s has %d; %s",
		ErrRagged, r.Line, width, wording.Quote(line.Text), len(r.raw), fix)
}

// filled counts the cells that are not empty.
func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

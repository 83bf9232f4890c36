// Package textfile reads a file line by line, however an editor or a spreadsheet
// saved it: UTF-8 or, after a byte-order mark, UTF-16, with any line ending.
// It bounds what is read, and refuses what is not text rather than guess.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/duly-scheduler/duly/internal/spec/wording"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the longest line, in bytes.
const MaxLine = 1 << 20

// Line is one line of a file, without its ending.
type Line struct {
	Number int // The first line is 1.
	Text   string
	Ending Ending
}

// Ending is what ends a line. It is empty for a last line that just stops.
type Ending string

// The endings.
const (
	LF   Ending = "LF"
	CRLF Ending = "CRLF"
	CR   Ending = "CR"
)

// Reader reads the lines of one file.
type Reader struct {
	name    string
	scanner *bufio.Scanner
	limit   int64
	read    int64
	number  int
	ending  Ending // This ended the line that was scanned last.
	unread  []Line
}

// NewReader returns a reader of at most limit bytes of text. Errors call the file name.
func NewReader(name string, file io.Reader, limit int64) *Reader {
	r := &Reader{name: name, limit: limit}
	r.scanner = bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	r.scanner.Buffer(make([]byte, 64<<10), MaxLine+len("\r\n"))
	r.scanner.Split(r.split)
	return r
}

// Name returns what errors call the file.
func (r *Reader) Name() string { return r.name }

// Next returns the next line, or io.EOF.
func (r *Reader) Next() (Line, error) {
	if len(r.unread) > 0 {
		line := r.unread[0]
		r.unread = r.unread[1:]
		return line, nil
	}
	number, raw, err := r.NextRaw()
	if err != nil {
		return Line{}, err
	}
	line := Line{number, string(raw), r.ending}
	if err := wording.CheckText(line.Text); err != nil {
		return Line{}, r.Errorf(line.Number, "%w; save the file as UTF-8 text (in a spreadsheet, as CSV UTF-8)", err)
	}
	return line, nil
}

// NextRaw is Next for a file of numbers: the line is not checked to be text, and
// lasts only until the next call. It must not follow Peek.
func (r *Reader) NextRaw() (number int, line []byte, err error) {
	r.number++
	scanned := r.scanner.Scan()
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong), len(r.scanner.Bytes()) > MaxLine:
		return 0, nil, r.Errorf(r.number, "the line is longer than the limit of %d MiB", MaxLine>>20)
	case err != nil:
		return 0, nil, fmt.Errorf("read %s: %w", r.name, err)
	case !scanned:
		return 0, nil, io.EOF
	case r.read > r.limit:
		return 0, nil, fmt.Errorf("%s is larger than the limit of %d MiB", r.name, r.limit>>20)
	}
	return r.number, r.scanner.Bytes(), nil
}

// Peek returns up to n of the next lines and leaves them to be read.
func (r *Reader) Peek(n int) ([]Line, error) {
	var lines []Line
	for len(lines) < n {
		line, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	r.unread = append(lines[:len(lines):len(lines)], r.unread...)
	return lines, nil
}

// Errorf returns an error that names the file and one of its lines.
func (r *Reader) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", r.name, line, fmt.Errorf(format, args...))
}

// split is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func (r *Reader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	end := bytes.IndexByte(first, '\r') // Two searches for one byte are far quicker than IndexAny.
	if end < 0 && len(first) < len(data) {
		end = len(first)
	}
	switch {
	case end < 0 && atEOF && len(data) > 0:
		end, advance = len(data), len(data)
		r.ending = ""
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		advance = end + 2
		r.ending = CRLF
	case data[end] == '\r':
		advance = end + 1
		r.ending = CR
	default:
		advance = end + 1
		r.ending = LF
	}
	r.read += int64(advance)
	return advance, data[:end], nil
}

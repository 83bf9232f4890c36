package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/duly-scheduler/duly/internal/ui/text"
)

// The tones of text.
const (
	good          = pretty.FgGreen
	warningColour = pretty.FgYellow
	bad           = pretty.FgRed
	faint         = pretty.Faint
	strong        = pretty.Bold
)

// plainWidth is the width to lay out for where there is no terminal to ask.
const plainWidth = 100

// output is stdout or stderr. It keeps its first failure, so that commands need
// not check each write.
type output struct {
	file     *os.File
	terminal bool
	colour   bool
	failure  error
}

func newOutput(file *os.File) *output {
	terminal := term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &output{file: file, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == ""}
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.file.Write(data)
	o.failure = cmp.Or(o.failure, err)
	return n, err
}

func (o *output) printf(format string, args ...any) { _, _ = fmt.Fprintf(o, format, args...) }

func (o *output) width() int {
	if width, _, err := term.GetSize(int(o.file.Fd())); err == nil && width > 0 {
		return width
	}
	return plainWidth
}

func (o *output) paint(tone pretty.Color, s string) string {
	if !o.colour {
		return s
	}
	return tone.EscapeSeq() + s + pretty.EscapeReset
}

var severityColours = map[text.Severity]pretty.Color{text.Good: good, text.Warning: warningColour, text.Bad: bad}

// phrase paints the news in a phrase.
func (o *output) phrase(p text.Phrase) string {
	if p.Severity != "" {
		p.News = o.paint(severityColours[p.Severity], p.News)
	}
	return p.String()
}

// reportJSON prints a command's result if --json was given.
func (a *app) reportJSON(result any) {
	if a.json {
		printJSON(a.out, result)
	}
}

func printJSON[T any](o *output, value T) {
	encoder := json.NewEncoder(o)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	o.failure = cmp.Or(o.failure, encoder.Encode(value))
}

// table prints aligned columns. Cells must be safe for a terminal. On one, lines
// are cut to its width, so the least important column comes last.
func (o *output) table(header []string, rows [][]string) {
	writer := table.NewWriter()
	writer.Style().Options = table.OptionsNoBordersAndSeparators
	writer.Style().Box.PaddingLeft, writer.Style().Box.PaddingRight = "", "  "
	for _, cells := range append([][]string{header}, rows...) {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = cmp.Or(cell, "-")
		}
		writer.AppendRow(row)
	}
	for i, line := range strings.Split(writer.Render(), "\n") {
		line = o.fit(strings.TrimRight(line, " "))
		if i == 0 {
			line = o.paint(faint, line)
		}
		o.printf("%s\n", line)
	}
}

// fit cuts a line to the terminal's width, if there is a terminal.
func (o *output) fit(line string) string {
	if !o.terminal {
		return line
	}
	return shorten(line, o.width()-1)
}

func shorten(s string, width int) string { return pretty.Snip(s, width, "…") }

// field makes one labelled line under a heading.
func field(label, value string) text.Fact { return text.Fact{Label: label, Text: value} }

// fields prints those that have a value, which must be safe for a terminal.
func (o *output) fields(fields ...text.Fact) {
	for _, f := range fields {
		if f.Text != "" {
			o.printf("  %s %s\n", o.paint(faint, fmt.Sprintf("%-9s", f.Label)), f.Text)
		}
	}
}

// The lengths at which lists are cut short without --all.
const (
	tableLimit = 20
	jsonLimit  = 1000
)

// limit returns how many entries of a list to ask for, where 0 is all.
func (a *app) limit(all bool) int {
	switch {
	case all:
		return 0
	case a.json:
		return jsonLimit
	default:
		return tableLimit
	}
}

func (a *app) noteCut(shown, total int, what string) {
	if shown < total {
		a.err.printf("Showing %d of %d %s; --all shows every one.\n", shown, total, what)
	}
}

// orZero returns what p points at, or the zero value for null.
func orZero[T any](p *T) T {
	if p == nil {
		p = new(T)
	}
	return *p
}

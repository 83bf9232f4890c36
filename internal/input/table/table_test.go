package table_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/textfile"
)

// transcribe spells out a table: its columns, then each row after its line, then what stopped the reading.
func transcribe(file string, known ...string) string {
	lines := textfile.NewReader("t.csv", strings.NewReader(file), 1<<20)
	header, err := table.FindHeader(lines, known)
	if err == nil {
		err = header.Check(lines)
	}
	if err != nil {
		return err.Error()
	}
	out := strings.Join(header.Columns, "|")
	for rows := table.NewReader(lines, header); ; {
		switch row, err := rows.Next(); {
		case errors.Is(err, io.EOF):
			return out + " end"
		case errors.Is(err, table.ErrRagged):
			out += fmt.Sprintf(" %d:ragged", row.Line)
		case err != nil:
			return out + " " + err.Error()
		default:
			out += fmt.Sprintf(" %d:%s", row.Line, strings.Join(row.Cells, "|"))
		}
	}
}

func TestTables(t *testing.T) {
	for name, c := range map[string]struct{ file, known, want string }{
		"decimal commas":      {"a;b\n1,5;2,5\n", "", "a|b 2:1,5|2,5 end"},
		"named separator":     {"sep=:\na:b\n1,2:3\n", "", "a|b 3:1,2|3 end"},
		"title, by shape":     {"Results\na,b\n1,2\n", "", "a|b 3:1|2 end"},
		"title, by name":      {"May, June; July\n\nRun-Time\n1\n", "run_time", "Run-Time 4:1 end"},
		"commented header":    {"# a\tb\n1\t2\n", "a", "a|b 2:1|2 end"},
		"unnamed columns":     {",a,b,\n0,1,2,\n", "a", "a|b 2:1|2 end"},
		"quotes":              {"a,b\n\"1,\n\"\"2\"\" \", 5\" disk\nx,y\n", "a", "a|b 2:1,\n\"2\" |5\" disk 4:x|y end"},
		"ragged rows":         {"a,b\n1\n1,2,3\n1,2,\n", "a", "a|b 2:ragged 3:ragged 4:1|2 end"},
		"unclosed quote":      {"a,b\n\"1,2\n3,4\n", "a", "a|b t.csv, line 2: a value that starts with a quote must end with one"},
		"text after a quote":  {"a,b\n\"1\"x,2\n", "a", `a|b t.csv, line 2: found "x" after a closing quote`},
		"two likely headers":  {"x,y\na,b\n1,2\n", "a", "t.csv, line 2: this looks like the header, but so does line 1"},
		"one name twice":      {"a b,A_B\n1,2\n", "", `t.csv, line 1: the columns "a b" and "A_B" have the same name`},
		"nothing but spacing": {" \n\n", "", "t.csv has no header"},
	} {
		if got := transcribe(c.file, strings.Fields(c.known)...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

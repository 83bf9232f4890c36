package each_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/each"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// readAs reads its argument as the file of that name.
func readAs(name string, command ...string) func(string) (string, error) {
	return func(file string) (string, error) {
		sweep, err := each.Read(name, strings.NewReader(file), command)
		if err != nil {
			return "", err
		}
		return spectest.Commands(sweep, command...)
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "a|1 / b c|2"
	spectest.Examples{
		"name,n\na,1\nb c,2\n":                         clean,
		"\ufeffName;N\r\na;1\r\nb c;2":                 clean,
		"n\tname\n1\ta\n\t\n\n2\t\"b c\"\n":            clean,
		"Runs of May,\n,\nname, n\na , 1\nb c, 2\n,\n": clean,
		"name,n\na,1\nname,n\nb c,2\n":                 clean,
		"name,n\na,NA\nb,1\nc,2\n":                     "a|NA / b|1 / c|2",
		"name,n\na,1\nb,2\ntotal,7\n":                  "a|1 / b|2 / total|7",
		"name,n\na,1\nTotal,3\nb,2\n":                  "a|1 / Total|3 / b|2",
		"name;n\na;1,5\nb;2\n\nTotal;3,5\n":            "!runs.csv, line 5: this looks like a row of totals",
		"name,n\n,mm\na,1\nb,2\n":                      "!runs.csv, line 2: this looks like a row of units",
		"name,n\na,1\nb,2,3\n":                         "!line 3: the row does not fit the header",
		"name,m\na,1\n":                                "!unknown column {n}",
		"name,n,Name\na,1,b\n":                         "!have the same name",
		"name,n\nZo\xeb,1\n":                           "!save the file as UTF-8",
		"name,n\n":                                     "!has no rows",
		"\n":                                           "!is empty",
		"name,n\na," + strings.Repeat("1", 100_001):    "!longer than the limit",
	}.Check(t, readAs("runs.csv", "{name}", "{n}"))
}

func TestListsAndTablesAreToldApart(t *testing.T) {
	spectest.Examples{
		"\ufeffa.txt\r\n\r\n b, c.txt \r\n": "a.txt /  b, c.txt ",
		"a\nitem\nTotal\n":                  "a / item / Total",
	}.Check(t, readAs("files.txt", "{}"))
	spectest.Examples{"file\na\n": "!write {file} if it is a header, and {line} if not"}.Check(t, readAs("files.csv", "{}"))
	spectest.Examples{"a,1\nb,2\n": "a,1 / b,2"}.Check(t, readAs("files.csv", "{line}"))
	spectest.Examples{"file\na\nb\n": "a / b"}.Check(t, readAs("stdin", "{file}"))
	spectest.Examples{"x,y\n1,2\n": "./fit", "1,2\n3,4\n": "!cannot tell whether"}.Check(t, readAs("grid.csv", "./fit"))
}

func TestLinesArriveByteForByte(t *testing.T) {
	spectest.Examples{
		"a \n a\n#a\n\"a\"\n'a\na,b\n\ta\t\na\\\na\u00a0\n": "a  /  a / #a / \"a\" / 'a / a,b / \ta\t / a\\ / a\u00a0",

		"\ufeffa \r\n\r\n \r\nb": "a  / b",
		"a\rb\r":                 "a / b",
		"a\nIcon\r\nb\n":         "!line 2: this line ends in CRLF and line 1 in LF",
		"a\rb\n":                 "!a CR may be part of a value",
		"\rb\n":                  "!a CR may be part of a value",
		"a\ncaf\xe9\n":           "!line 2: \"caf\\xe9\" is not valid UTF-8",
	}.Check(t, readAs("stdin", "{}"))
}

func TestANameThatEndsInCRIsNotTakenForAWindowsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("Icon\r", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	spectest.Examples{"./Icon\r\n": "!may be part of the name", "./Icon\n": "./Icon", "./Other\r\n": "./Other"}.Check(t, readAs("stdin", "{}"))
}

// A table is fit for the daemon or is refused by name, and Windows' line ends change nothing.
func FuzzEach(f *testing.F) {
	f.Add("name,size\na,1\n\"b,\n\"\"c\",2\n", "{name}", true)
	f.Add("Title\n\nsep=;\nName;;Size (MB)\na;;1,5\n", "$DULY_PARAM_NAME", true)
	f.Add("a\tb\n1\t2\n", "run", true)
	f.Add("one\n two \n\nitem\n", "{}", false)
	f.Fuzz(func(t *testing.T, content, arg string, spreadsheet bool) {
		name, command := map[bool]string{true: "rows.csv", false: "rows.txt"}[spreadsheet], []string{arg}
		sweep, err := each.Read(name, strings.NewReader(content), command)
		if err != nil {
			if !strings.Contains(err.Error(), name) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		spectest.CheckStored(t, sweep, command)
		if wording.CheckText(content) != nil || strings.Contains(content, "\r") {
			return
		}
		again, err := each.Read(name, strings.NewReader(strings.ReplaceAll(content, "\n", "\r\n")), command)
		if err != nil || !reflect.DeepEqual(again, sweep) {
			t.Fatalf("%q is %+v, and with CRLF %+v, %v", content, sweep, again, err)
		}
	})
}

package input_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/input"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/spectest"
)

// commands spells out what each task of a sweep runs.
func commands(sweep spec.Sweep, command ...string) (string, error) {
	if err := sweep.Check(command); err != nil {
		return "", err
	}
	var tasks []string
	for i := range sweep.Len() {
		tasks = append(tasks, strings.Join(sweep.Expand(command, model.TaskNumber(i+1)), "|"))
	}
	return strings.Join(tasks, " / "), nil
}

// each reads its argument as the file of that name.
func each(name string, command ...string) func(string) (string, error) {
	return func(file string) (string, error) {
		sweep, err := input.ReadEach(name, strings.NewReader(file), command)
		if err != nil {
			return "", err
		}
		return commands(sweep, command...)
	}
}

func TestArrays(t *testing.T) {
	spectest.Examples{
		"1-3": "1 / 2 / 3", "0-11:5": "0 / 5 / 10", "9, 1..2": "9 / 1 / 2", "08-10": "08 / 09 / 10",
		"3-1": "!write 1-3", "1-5:0": "!at least 1", "1-5,5": "!overlap at 5", "1-9%2": "!leave out the % part",
		"1-10000001": "!limit of 10000000 tasks", "1-99999999999999999999": "!more than 15 digits", "1,": "!is not a range",
	}.Check(t, func(s string) (string, error) {
		sweep, err := spec.ParseArray(s)
		if err != nil {
			return "", err
		}
		return commands(sweep, "{i}")
	})
}

func TestPlaceholders(t *testing.T) {
	sweep := spec.Sweep{Columns: []string{"sample", "Read length"}, Rows: [][]string{{"a $b;", "{sample}"}}}
	spectest.Examples{
		"{SAMPLE}.{sample}": "a $b;.a $b;",
		"{read_length}":     "{sample}",
		"${sample}":         "${sample}",
		"{{sample}}":        "{sample}",
		"{print}":           "{print}",
		"{print $1}":        "{print $1}",
		`{"a": {"b": 1}}`:   `{"a": {"b": 1}}`,
		"x{2,3}":            "x{2,3}",
		"{sampel}":          "!you may mean {sample}",
		"{}":                "!the columns are {sample}, {Read length}",
		"$DULY_PARAM_LANE":  "!DULY_PARAM_SAMPLE, DULY_PARAM_READ_LENGTH",
	}.Check(t, func(arg string) (string, error) { return commands(sweep, arg) })
	spectest.Examples{"{i}": "{i}"}.Check(t, func(arg string) (string, error) { return commands(spec.Sweep{}, arg) })
}

func TestParametersGetNamesThatAShellAccepts(t *testing.T) {
	sweep := spec.Sweep{Columns: []string{"Size (MB)", "größe"}, Rows: [][]string{{"1", "x=y"}}}
	if got, want := sweep.Env(1), []string{"DULY_PARAM_SIZE_MB=1", "DULY_PARAM_GRU00D6U00DFE=x=y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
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
	}.Check(t, each("runs.csv", "{name}", "{n}"))
}

func TestListsAndTablesAreToldApart(t *testing.T) {
	spectest.Examples{
		"\ufeffa.txt\r\n\r\n b, c.txt \r\n": "a.txt /  b, c.txt ",
		"a\nitem\nTotal\n":                  "a / item / Total",
	}.Check(t, each("files.txt", "{}"))
	spectest.Examples{"file\na\n": "!write {file} if it is a header, and {line} if not"}.Check(t, each("files.csv", "{}"))
	spectest.Examples{"a,1\nb,2\n": "a,1 / b,2"}.Check(t, each("files.csv", "{line}"))
	spectest.Examples{"file\na\nb\n": "a / b"}.Check(t, each("stdin", "{file}"))
	spectest.Examples{"x,y\n1,2\n": "./fit", "1,2\n3,4\n": "!cannot tell whether"}.Check(t, each("grid.csv", "./fit"))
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
	}.Check(t, each("stdin", "{}"))
}

func TestANameThatEndsInCRIsNotTakenForAWindowsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("Icon\r", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	spectest.Examples{"./Icon\r\n": "!may be part of the name", "./Icon\n": "./Icon", "./Other\r\n": "./Other"}.Check(t, each("stdin", "{}"))
}

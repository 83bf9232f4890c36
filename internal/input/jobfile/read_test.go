package jobfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/duly-scheduler/duly/internal/spec"
)

func readJobs(document string) (content, error) {
	return read("p.toml", strings.NewReader(document))
}

func TestJobFileReadsAlikeHoweverSaved(t *testing.T) {
	const clean = "by = \"06:00:00\"\n[steps.b]\nafter = [\"a\"]\nmax-fails = 2\n[steps.a]\ncommand = [\"echo\", \"x y\"]\nenv = [\"A=1\"]\n"
	want := content{
		Settings: []Setting{{"by", []string{"06:00:00"}, 1}},
		Steps: []step{
			{Name: "a", Line: 5, Settings: []Setting{{"command", []string{"echo", "x y"}, 6}, {"env", []string{"A=1"}, 7}}},
			{Name: "b", Line: 2, After: []int{0}, Settings: []Setting{{"max-fails", []string{"2"}, 4}}},
		},
	}
	for _, document := range []string{
		clean,
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.TrimSpace(strings.ReplaceAll(clean, "\n", " \t\r")),
		"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"By = 06:00:00\n[steps.b]\nafter = 'a, a'\nmax_fails = '2'\n[steps.a]\ncommand = 'echo \"x y\"'\nenv = {A = 1}",
	} {
		if got, err := readJobs(document); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", document, got, err)
		}
	}
}

func TestJobFileFaultsAreNamedWithTheirLines(t *testing.T) {
	var many strings.Builder
	for i := range spec.MaxSteps + 1 {
		fmt.Fprintf(&many, "[steps.s%d]\n", i)
	}
	long, _, _ := strings.Cut(many.String(), "[steps.s1000]")
	inline := "[steps]\n" + strings.NewReplacer("[steps.", "", "]", " = {}").Replace(long)
	for document, want := range map[string]string{
		long + "[steps.s7]":          `line 1001: "s7" is also on line 8`,
		long + "by = 1h":             `line 1001: cannot read "by = 1h"`,
		inline + "s7 = {}":           `line 1002: "s7" is also on line 9`,
		inline + "x = {":             `line 1002: cannot read "x = {"`,
		inline + "x = {after = 'y'}": `line 1002: step x: after: there is no step "y"`,
		"[steps.a]\nafter = 'c'\n[steps.b]\nafter = 'a'\n[steps.c]\nafter = 'b'": "line 4: step b: after: this makes a cycle, so none of it could start: b after a after c after b",
		"[steps.a]\nafter = ['a']":                    "line 2: step a: after: this makes a cycle, so none of it could start: a after a",
		"[steps.fetch]\n[steps.b]\nafter = ['fecth']": `line 3: step b: after: there is no step "fecth"; did you mean "fetch"?`,
		"[steps.a]\ncomand = ['x']":                   `line 2: step a: unknown key "comand"; did you mean "command"?`,
		"[step.a]\ncommand = ['x']":                   `line 1: unknown key "step"; did you mean "steps"?`,
		"[[steps]]\ncommand = ['x']":                  "line 1: give each step a table with its name",
		"[steps]\ncommand = ['x']":                    `line 2: "command" is not a step`,
		"[steps.a]\n[steps.b]\n[steps.a]":             "line 3: ",
		"[steps.a]\ncommand = 'a | b'":                `line 2: step a: command: write ["sh", "-c", "..."]`,
		"[steps.a]\ncommand = ['x', 0.10]":            "line 2: step a: command: write text in quotes",
		"by = ['1h', '2h']":                           "line 1: by: write text in quotes",
		many.String():                                 "line 20001: this is past the limit of 20000 steps",
	} {
		if _, err := readJobs(document); err == nil || !strings.Contains(err.Error(), "p.toml, "+want) {
			t.Errorf("%.60q gives %v, want %s", document, err, want)
		}
	}
}

const someSteps = "by = 06:00:00\n[steps.fit]\nafter = [\"get\"]\ncommand = [\"fit\", 1]\nenv = {A = \"b\"}\n[steps.get]\ncommand = \"get\"\n"

// Each step of a job file comes once, and after those that it waits for.
func FuzzJobFile(f *testing.F) {
	for _, seed := range []string{someSteps, "steps.a.after = 'b, c'\nsteps.b.after = 'c'\nsteps.c = {}", "[steps.a]\nafter = 'a'"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file, err := read("job.toml", strings.NewReader(content))
		if err != nil {
			if !strings.Contains(err.Error(), "job.toml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		seen := map[string]bool{}
		for i, step := range file.Steps {
			if seen[step.Name] || step.Line < 1 || slices.ContainsFunc(step.After, func(parent int) bool { return parent < 0 || parent >= i }) {
				t.Fatalf("%q: step %d is %+v", content, i, step)
			}
			seen[step.Name] = true
		}
	})
}

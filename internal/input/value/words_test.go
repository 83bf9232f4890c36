package value_test

import (
	"slices"
	"testing"

	"github.com/duly-scheduler/duly/internal/input/value"
)

func TestACommandIsSplitAsAShellWould(t *testing.T) {
	for line, want := range map[string][]string{
		`grep -P "\d+\.csv" ''`:   {"grep", "-P", `\d+\.csv`, ""},
		`python -c "print('\n')"`: {"python", "-c", `print('\n')`},
		`"\"a\" \\ \$b" '"\t'`:    {`"a" \ $b`, `"\t`},
		`a\ b \t \"\d\" $HOME`:    {"a b", "t", `"d"`, "$HOME"},
		"./fit \\\n  -n 5":        {"./fit", "-n", "5"},
	} {
		if got, err := value.SplitCommand(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q and %v, want %q", line, got, err, want)
		}
	}
	for _, line := range []string{`a | b`, `a 2>log`, `"open`, `a\`} {
		if got, err := value.SplitCommand(line); err == nil {
			t.Errorf("%s gives %q", line, got)
		}
	}
}

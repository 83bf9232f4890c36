package cli

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	v13 "github.com/duly-scheduler/duly/internal/live/v13"
	"github.com/duly-scheduler/duly/internal/sched/policy/catalog"
)

const recordFile = "testdata/interface.txt"

var recordAdditions = flag.Bool("record", false, "add what is new to "+recordFile)

// record is what users' scripts and files may rely on, one fact a line.
type record struct {
	*testing.T
	facts []string
}

func (r *record) add(format string, args ...any) {
	r.facts = append(r.facts, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (r *record) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func TestInterfaceIsKept(t *testing.T) {
	r := &record{T: t}
	r.addCommand((&app{}).root())
	for _, entry := range catalog.All() {
		r.add("policy %s", entry.Name)
	}
	r.addAPI()
	r.addFiles()
	r.addSource()
	r.addGob("stored series", reflect.TypeFor[v13.Submission](), nil)
	slices.Sort(r.facts)
	now := slices.Compact(r.facts)

	text, err := os.ReadFile(recordFile)
	if !errors.Is(err, fs.ErrNotExist) {
		r.check(err)
	}
	kept := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if gone := missing(kept, now); gone != "" {
		t.Fatalf("users rely on these, which are gone or have changed:\n%s", gone)
	}
	if *recordAdditions {
		r.check(os.WriteFile(recordFile, []byte(strings.Join(now, "\n")+"\n"), 0o600))
	} else if added := missing(now, kept); added != "" {
		t.Errorf("these are new; to keep them for good, run this test with -record:\n%s", added)
	}
}

// missing returns the lines of some that others lacks.
func missing(some, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(some), func(line string) bool { return slices.Contains(others, line) }), "\n")
}

func (r *record) addCommand(cmd *cobra.Command) {
	r.add("command %s", cmd.CommandPath())
	for _, alias := range cmd.Aliases {
		r.add("command %s, also %s", cmd.CommandPath(), alias)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		takes := "VALUE"
		if f.NoOptDefVal != "" {
			takes = ""
		}
		r.add("flag %s --%s %s", cmd.CommandPath(), f.Name, takes)
		if f.Shorthand != "" {
			r.add("flag %s --%s, also -%s", cmd.CommandPath(), f.Name, f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		r.addCommand(sub)
	}
}

// addGob adds the fields of a type that is stored with gob, which drops a renamed field in silence.
func (r *record) addGob(path string, t reflect.Type, within []reflect.Type) {
	switch {
	case slices.Contains(within, t):
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer:
		r.addGob(path, t.Elem(), within)
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() {
				r.addGob(path+"."+field.Name, field.Type, append(within, t))
			}
		}
	default:
		r.add("%s: %s", path, t.Kind())
	}
}

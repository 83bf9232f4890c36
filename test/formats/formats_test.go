package formats

import (
	"flag"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const (
	module     = "github.com/duly-scheduler/duly/internal/"
	recordFile = "testdata/keys.txt"
)

var recordAdditions = flag.Bool("record", false, "add the new keys to "+recordFile)

// exempt holds the packages whose forms are not duly's to choose: those of the
// first release, and those of Kubernetes.
var exempt = []string{module + "live/v13", module + "live/driver/kube"}

// encoders names the packages whose functions encode or decode their arguments.
var encoders = []string{"encoding/json", module + "live/codec"}

// survey is every struct that is stored or sent.
type survey struct {
	*testing.T
	keys map[string][]string // by the struct's Go name, each key with its kind of value
}

func TestStoredAndSentKeysAreExplicitAndKept(t *testing.T) {
	s := &survey{T: t, keys: map[string][]string{}}
	config := &packages.Config{Mode: packages.NeedName | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo}
	loaded, err := packages.Load(config, module+"live/...", module+"sched/...", module+"spec/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load the source: %v", err)
	}
	for _, pkg := range loaded {
		if !slices.Contains(exempt, pkg.PkgPath) {
			s.addPackage(pkg)
		}
	}
	s.compareWithRecord()
}

// addPackage adds the structs that have a tag, and whatever the package hands to an encoder or to a table of what is learned.
func (s *survey) addPackage(pkg *packages.Package) {
	if pkg.Imports["encoding/gob"] != nil {
		s.Errorf("%s uses gob, whose keys are Go's field names", pkg.PkgPath)
	}
	for _, object := range pkg.TypesInfo.Defs {
		if name, ok := object.(*types.TypeName); ok && hasTag(name.Type()) {
			s.add(name.Type())
		}
	}
	for name, instance := range pkg.TypesInfo.Instances {
		if name.Name == "OpenTable" || name.Name == "asJSON" || name.Name == "scanJSON" || name.Name == "call" {
			for argument := range instance.TypeArgs.Types() {
				s.add(argument)
			}
		}
	}
	for _, file := range pkg.Syntax {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && encodes(pkg.TypesInfo, call) {
				for _, argument := range call.Args {
					s.add(pkg.TypesInfo.TypeOf(argument))
				}
			}
		}
	}
}

func encodes(info *types.Info, call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || strings.HasPrefix(selector.Sel.Name, "New") {
		return false
	}
	pkg := info.Uses[selector.Sel].Pkg()
	return pkg != nil && slices.Contains(encoders, pkg.Path())
}

func hasTag(t types.Type) bool {
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if keyOf(fields.Tag(i)) != "" {
			return true
		}
	}
	return false
}

func keyOf(tag string) string {
	value, ok := reflect.StructTag(tag).Lookup("cbor")
	if !ok {
		value = reflect.StructTag(tag).Get("json")
	}
	key, _, _ := strings.Cut(value, ",")
	return key
}

// add takes in the structs that a type holds, and returns what kind of value it is.
func (s *survey) add(t types.Type) (kind string) {
	if method, _, _ := types.LookupFieldOrMethod(t, true, nil, "MarshalJSON"); method != nil {
		return custom
	}
	switch under := t.Underlying().(type) {
	case *types.Pointer:
		return s.add(under.Elem())
	case *types.Slice:
		return listOf(s.add(under.Elem()))
	case *types.Array:
		return listOf(s.add(under.Elem()))
	case *types.Map:
		return "{}" + s.add(under.Elem())
	case *types.Struct:
		name := strings.ReplaceAll(types.TypeString(t, nil), module, "")
		if _, seen := s.keys[name]; !seen {
			s.keys[name] = nil // A type may hold itself.
			s.keys[name] = s.addFields(name, under)
		}
		return "object"
	default:
		return under.String()
	}
}

// custom is the kind of a value that encodes itself, or of a list of such values.
const custom = "custom"

func listOf(kind string) string {
	if kind == custom {
		return custom
	}
	return "[]" + kind
}

func (s *survey) addFields(name string, fields *types.Struct) (keys []string) {
	for i := range fields.NumFields() {
		field, key := fields.Field(i), keyOf(fields.Tag(i))
		embedded, isStruct := field.Type().Underlying().(*types.Struct)
		switch {
		case field.Embedded() && isStruct && key == "":
			keys = append(keys, s.addFields(name, embedded)...)
		case !field.Exported() || key == "-":
		case key == "":
			s.Errorf("%s is stored or sent, so its field %s needs a json or cbor tag", name, field.Name())
		default:
			keys = append(keys, key+":"+s.add(field.Type()))
		}
	}
	slices.Sort(keys)
	return keys
}

// compareWithRecord wants the keys of each recorded line together in some struct.
// The Go name that begins the line is only for the reader, so types may be renamed and moved.
func (s *survey) compareWithRecord() {
	text, err := os.ReadFile(recordFile)
	if err != nil {
		s.Fatal(err)
	}
	current := slices.Collect(maps.Values(s.keys))
	var recorded [][]string
	for line := range strings.Lines(string(text)) {
		_, keys, _ := strings.Cut(line, "\t")
		recorded = append(recorded, strings.Fields(keys))
		if !anyHolds(current, strings.Fields(keys)) {
			s.Errorf("a key of this form is gone or has changed; docs/formats.md says how to change a format:\n%s", line)
		}
	}
	var record strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.keys)) {
		if len(s.keys[name]) == 0 {
			continue
		}
		fmt.Fprintf(&record, "%s\t%s\n", name, strings.Join(s.keys[name], " "))
		if !*recordAdditions && !anyHolds(recorded, s.keys[name]) {
			s.Errorf("%s has new keys; to keep them for good, run this test with -record", name)
		}
	}
	if *recordAdditions && !s.Failed() {
		if err := os.WriteFile(recordFile, []byte(record.String()), 0o600); err != nil {
			s.Fatal(err)
		}
	}
}

func anyHolds(forms [][]string, keys []string) bool {
	return slices.ContainsFunc(forms, func(form []string) bool {
		return !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(form, key) })
	})
}

package promise

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPlanningNamesNoSingleResource(t *testing.T) {
	resources := []string{"CPUs", "GPUs", "CPU", "GPU", "RAM"}
	for _, pattern := range []string{"*.go", "../standard/*.go"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no files match %s: %v", pattern, err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, path, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if name, isName := node.(*ast.Ident); isName && slices.Contains(resources, name.Name) {
					t.Errorf("%s names %s; plan with all of model.Resources", positions.Position(name.Pos()), name.Name)
				}
			}
		}
	}
}

package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestEveryChangeToAnInputComesHome(t *testing.T) {
	for name, test := range map[string]struct {
		script string
		want   contents
	}{
		"the same size and time": {"echo X >e/a; touch -r e/b e/a", contents{"e/a": "X", "e/b": "b"}},
		"two files swapped":      {"mv e/a t; mv e/b e/a; mv t e/b", contents{"e/a": "b", "e/b": "a"}},
		"a link in its place":    {"ln -sf b e/a", contents{"e/a": "b", "e/b": "b"}},
		"a file renamed":         {"mv e/a e/c", contents{"e/a": "a", "e/b": "b", "e/c": "a"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "mkdir e; echo a >e/a; echo b >e/b; touch -r e/a e/b")
			attempt := r.attempt("e", "e")
			r.run(attempt, test.script)
			r.must(r.bring(attempt))
			r.holds(r.dir, test.want)
		})
	}
}

func TestChangeOfModeComesHome(t *testing.T) {
	r := newRig(t, "echo a >a")
	attempt := r.attempt("a", "a")
	r.run(attempt, "chmod 700 a")
	r.must(r.bring(attempt))
	r.hasModes(r.dir, map[string]fs.FileMode{"a": 0o700})
}

// The first release recorded no versions of the copies, only a manifest.
func TestFolderWithOnlyAManifest(t *testing.T) {
	r := newRig(t, "mkdir e; echo a >e/a; echo b >e/b; touch -r e/a e/b")
	attempt := r.attempt("e", "e")
	dir := r.run(attempt, "echo X >e/a; touch -r e/b e/a")
	r.shell(r.dir, "echo edited >e/b")
	r.must(os.RemoveAll(filepath.Join(dir, "../copies")))
	r.must(r.bring(attempt))
	r.holds(r.dir, contents{"e/a": "X", "e/b": "edited"})
}

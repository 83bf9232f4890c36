package files

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// maxInSnapshot is how many files and folders a Snapshot looks at. Each task takes two of each
// output, so without a bound a sweep that shares a folder would cost the square of its size.
const maxInSnapshot = 1000

// Snapshot sums up a file, or a folder from the top down, to tell later whether anything was written there.
// Two of one path are equal unless a file was made, changed or removed in between.
type Snapshot struct {
	// Whole says that the path exists, and that all of it was looked at.
	Whole bool
	sum   [sha256.Size]byte
}

// TakeSnapshot follows links, and passes over caches. Of the root folder it looks only at the top.
func TakeSnapshot(root string) Snapshot {
	if _, err := os.Stat(root); err != nil {
		return Snapshot{}
	}
	snapshot, hash := Snapshot{Whole: true}, sha256.New()
	paths := []string{filepath.Clean(root)}
	for i := 0; i < len(paths); i++ {
		state, _ := statFile(paths[i]) // A broken link counts by its name alone.
		fmt.Fprintln(hash, paths[i])
		switch {
		case state.regular:
			fmt.Fprintln(hash, state.version)
		case state.folder && snapshot.Whole:
			names, all := namesIn(paths[i], maxInSnapshot-len(paths))
			for _, name := range names {
				paths = append(paths, filepath.Join(paths[i], name))
			}
			snapshot.Whole = all && paths[i] != "/"
		}
	}
	hash.Sum(snapshot.sum[:0])
	return snapshot
}

// namesIn returns a folder's names in order, or none if they are too many or cannot be read.
func namesIn(path string, most int) (names []string, all bool) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	names, _ = folder.Readdirnames(most + 1) // An empty folder gives io.EOF.
	if len(names) > most {
		return nil, false
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, inCache), true
}

// IsEmptyFolder reports whether a path is a folder that holds nothing.
func IsEmptyFolder(path string) bool {
	state, err := statFile(path)
	if err != nil || !state.folder {
		return false
	}
	_, all := namesIn(path, 0)
	return all
}

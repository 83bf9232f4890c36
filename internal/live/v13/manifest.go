package v13

import (
	"encoding/gob"
	"io/fs"
	"os"
	"path/filepath"
)

// ManifestEntry is a file or folder that an attempt was given at a site.
type ManifestEntry struct {
	Path     string
	Mode     fs.FileMode
	Size     int64
	Modified int64
	Version  string
}

// ReadManifest reads the list of inputs in an attempt's folder, which was written
// with gob. Such folders lie at the sites, where the upgrade of the store cannot reach.
func ReadManifest(attemptDir string) ([]ManifestEntry, error) {
	file, err := os.Open(filepath.Join(attemptDir, "manifest"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entries []ManifestEntry
	err = gob.NewDecoder(file).Decode(&entries)
	return entries, err
}

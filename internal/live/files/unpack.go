package files

import (
	"archive/tar"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ErrTaken says that a file was not fetched, because something has its name.
var ErrTaken = errors.New("exists already")

// Unpacker writes archives into a folder. They arrive in a draft, and nothing
// appears in the folder before Finish. It replaces nothing, and writes nothing outside.
type Unpacker struct {
	root    *os.Root
	draft   string
	folders []string // each before those within it
	files   []string
}

// NewUnpacker makes the folder if there is none. The caller closes the unpacker.
func NewUnpacker(dir string) (*Unpacker, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	u := &Unpacker{root: root, draft: draftPrefix + rand.Text()}
	if err := root.Mkdir(u.draft, 0o700); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot write in %s: %w", dir, cause(err)), root.Close())
	}
	return u, nil
}

// Add reads what Archive.WriteTar wrote. Its files are to go into the subfolder below, which may be ".".
func (u *Unpacker) Add(from io.Reader, below string) error {
	if err := u.addFolder(below); err != nil {
		return err
	}
	archive := tar.NewReader(from)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the archive holds %q, which lies outside the task's folder", header.Name)
		}
		path := filepath.Join(below, header.Name)
		if header.Typeflag == tar.TypeDir {
			err = u.addFolder(path)
		} else {
			err = u.addFile(path, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (u *Unpacker) addFolder(path string) error {
	if present, err := u.root.Lstat(path); err == nil && !present.IsDir() {
		return u.taken(path)
	}
	u.folders = append(u.folders, path)
	return u.root.MkdirAll(filepath.Join(u.draft, path), 0o700)
}

func (u *Unpacker) addFile(path string, header *tar.Header, contents io.Reader) error {
	if err := u.checkFree(path); err != nil {
		return err
	}
	u.files = append(u.files, path)
	draft := filepath.Join(u.draft, path)
	if header.Typeflag == tar.TypeSymlink {
		return u.root.Symlink(header.Linkname, draft)
	}
	file, err := u.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Chmod(fs.FileMode(header.Mode).Perm()), file.Close(), u.root.Chtimes(draft, time.Time{}, header.ModTime))
}

func (u *Unpacker) checkFree(path string) error {
	_, err := u.root.Lstat(path)
	switch {
	case err == nil:
		return u.taken(path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}

func (u *Unpacker) taken(path string) error {
	return fmt.Errorf("%q %w", filepath.Join(u.root.Name(), path), ErrTaken)
}

// Finish moves all that was added into its place.
func (u *Unpacker) Finish() error {
	for _, path := range u.files {
		if err := u.checkFree(path); err != nil { // The copy may have taken long.
			return err
		}
	}
	for _, path := range u.folders {
		if err := u.root.MkdirAll(path, 0o777); err != nil {
			return err
		}
	}
	for _, path := range u.files {
		if err := u.root.Rename(filepath.Join(u.draft, path), path); err != nil {
			return err
		}
	}
	return nil
}

// Close removes the draft.
func (u *Unpacker) Close() error { return errors.Join(u.root.RemoveAll(u.draft), u.root.Close()) }

package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/live/codec"
	v13 "github.com/duly-scheduler/duly/internal/live/v13"
)

// attemptDir is an attempt's folder in a depot. It appears whole.
type attemptDir string

func (d SiteDir) attemptDir(r Request) attemptDir {
	name := fmt.Sprint(r.Attempt)
	if r.Checkpoints {
		name += checkpointsSuffix
	}
	return attemptDir(filepath.Join(d.workerDir(r.Worker), name))
}

func (b attemptDir) work() string         { return filepath.Join(string(b), "work") }
func (b attemptDir) manifestFile() string { return filepath.Join(string(b), "manifest-2.cbor") }

// manifest is what a berth was given, with the versions that the files had at home.
type manifest []Entry

func (b attemptDir) manifest() (manifest, error) {
	data, err := os.ReadFile(b.manifestFile())
	if errors.Is(err, fs.ErrNotExist) {
		return b.firstReleaseManifest()
	}
	if err != nil {
		return nil, err
	}
	var m manifest
	err = codec.Unmarshal(data, &m)
	return m, err
}

func (b attemptDir) firstReleaseManifest() (manifest, error) {
	entries, err := v13.ReadManifest(string(b))
	var m manifest
	for _, e := range entries {
		m = append(m, Entry{Path: e.Path, Mode: e.Mode, Size: e.Size, Modified: e.Modified, Version: Version(e.Version)})
	}
	return m, err
}

func (b attemptDir) exists() bool {
	_, err := os.Stat(string(b))
	return err == nil
}

func (b attemptDir) draftPrefix() string { return draftPrefix + filepath.Base(string(b)) + "-" }

// remove also takes the drafts that were left by a process which died while it laid the berth.
func (b attemptDir) remove() error {
	beside := filepath.Dir(string(b))
	folders, _ := os.ReadDir(beside) // there is none until the first is laid
	err := removeTree(string(b))
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), b.draftPrefix()) {
			err = errors.Join(err, removeTree(filepath.Join(beside, folder.Name())))
		}
	}
	return err
}

// prepare gives an attempt copies of its own, so that it can spoil no other's.
func (d SiteDir) prepare(ctx context.Context, b attemptDir, entries []Entry) (Answer, error) {
	if b.exists() {
		return Answer{Dir: b.work()}, nil
	}
	if len(d.missing(entries)) > 0 {
		return Answer{}, nil
	}
	err := os.MkdirAll(filepath.Dir(string(b)), 0o700)
	if err != nil {
		return Answer{}, err
	}
	draft, err := os.MkdirTemp(filepath.Dir(string(b)), b.draftPrefix())
	if err != nil {
		return Answer{}, err
	}
	defer func() { _ = removeTree(draft) }() // or it goes with the berth
	if err := d.fill(ctx, attemptDir(draft), entries); err != nil {
		return Answer{}, err
	}
	// A request that was given up may have been quicker.
	if err := os.Rename(draft, string(b)); err != nil && !b.exists() {
		return Answer{}, err
	}
	return Answer{Dir: b.work()}, nil
}

func (d SiteDir) fill(ctx context.Context, b attemptDir, entries []Entry) error {
	if err := os.Mkdir(b.work(), 0o700); err != nil {
		return err
	}
	work, err := os.OpenRoot(b.work())
	if err != nil {
		return err
	}
	defer work.Close()
	for _, entry := range entries {
		if entry.Mode.IsDir() {
			err = work.MkdirAll(entry.Path, 0o777)
		} else {
			err = d.copyInput(work, entry)
		}
		if err = errors.Join(cause(err), ctx.Err()); err != nil {
			return fmt.Errorf("cannot put %q in the task's folder in %s: %w", entry.Path, d, err)
		}
	}
	if err := setFolderModes(work, entries); err != nil {
		return err
	}
	data, err := codec.Marshal(entries)
	if err != nil {
		return err
	}
	if err := os.WriteFile(b.manifestFile(), data, 0o600); err != nil {
		return err
	}
	return b.recordCopies(ctx, entries)
}

// copyInput shares blocks with the original where the file system can.
func (d SiteDir) copyInput(work *os.Root, entry Entry) error {
	from, err := os.Open(d.input(entry.Version))
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := create(work, entry.Path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close(), setModeAndTime(work, entry))
}

// create opens a file for writing, and keeps what it holds.
func create(root *os.Root, path string) (*os.File, error) {
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return root.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

// setModeAndTime gives a file that is written its mode and its time.
func setModeAndTime(root *os.Root, entry Entry) error {
	return errors.Join(root.Chmod(entry.Path, entry.Mode.Perm()), root.Chtimes(entry.Path, time.Time{}, time.Unix(0, entry.Modified)))
}

// setFolderModes leaves each folder open to its owner, who could not move or fill it otherwise.
func setFolderModes(root *os.Root, entries []Entry) (err error) {
	for _, entry := range entries {
		if entry.Mode.IsDir() {
			err = errors.Join(err, root.Chmod(entry.Path, entry.Mode.Perm()|0o700))
		}
	}
	return err
}

func (b attemptDir) get(pieces []Piece) (Answer, error) {
	if !b.survived() {
		return Answer{Lost: true}, nil
	}
	work, err := os.OpenRoot(b.work())
	if err != nil {
		return Answer{}, err
	}
	defer work.Close()
	pieces = slices.Clone(pieces)
	for i := range pieces {
		if _, err := pieces[i].read(work); err != nil {
			return Answer{}, fmt.Errorf("cannot read %q: %w", pieces[i].Path, cause(err))
		}
	}
	return Answer{Pieces: pieces}, nil
}

// read fills in the piece's data, and returns the version that its file has afterwards.
func (p *Piece) read(from tree) (Version, error) {
	file, err := from.Open(p.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	p.Data = make([]byte, p.Length)
	_, err = file.ReadAt(p.Data, p.Offset)
	version, _, unknown := versionOf(file)
	return version, errors.Join(err, unknown)
}

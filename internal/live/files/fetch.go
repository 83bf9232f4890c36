package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// draftPrefix begins the name of a folder whose contents are still arriving.
const draftPrefix = ".duly-part-"

// Staged is an attempt's outputs, whole and on disk, each in a draft beside its place.
type Staged struct {
	Guard   Guard
	Removed []string // the inputs among the outputs that the task removed; they stay at home
	Skipped []string // the links that did not come home
	Links   []string // the changed inputs that are links at home, whose targets stay as they are

	outputs []*output
}

// Empty reports whether there is nothing to publish.
func (d Staged) Empty() bool { return len(d.outputs) == 0 }

// Size returns how much was copied.
func (d Staged) Size() (size model.Bytes) {
	for _, p := range d.outputs {
		for _, entry := range p.entries {
			size += model.Bytes(entry.Size)
		}
	}
	return size
}

// output is one path that --out names, or a folder from which undeclared files come home.
type output struct {
	path    string // It begins at the job's folder, and is clean.
	place   string // The absolute path at which it is published.
	draft   string // The absolute path of the folder in which it arrives.
	entries []Entry

	undeclared bool                    // no --out names it
	given      map[string]changedInput // the inputs among its files, by path
	ids        []FileID                // The identities of its files in the draft.
	clockAhead time.Duration           // how far its file system's clock leads this machine's
}

// wrap adds to an error which output it is about.
func (p *output) wrap(err error) error {
	if p.undeclared {
		return err
	}
	return fmt.Errorf("--out %q: %w", p.path, err)
}

// content is the name that an output has within its draft.
const content = "content"

// outputs returns the attempt's outputs, without those that lie within another. If none is declared, they are the
// job's folder and each linked folder that holds an input.
func (t *AttemptFiles) outputs() (all []*output) {
	if len(t.Out) == 0 {
		for i, path := range append([]string{"."}, t.linkedFolders()...) {
			p := t.output(i, path)
			p.undeclared = true
			all = append(all, p)
		}
		return all
	}
	for i, out := range t.Out {
		path := filepath.Clean(out)
		if slices.ContainsFunc(all, func(p *output) bool { return within(p.path, path) }) {
			continue
		}
		all = append(slices.DeleteFunc(all, func(p *output) bool { return within(path, p.path) }), t.output(i, path))
	}
	return all
}

func (t *AttemptFiles) output(number int, path string) *output {
	p := &output{path: path, place: filepath.Join(t.Dir, path)}
	// A folder may be a file system of its own, and a rename does not cross those.
	beside := filepath.Dir(p.place)
	if info, err := os.Stat(p.place); err == nil && info.IsDir() {
		beside = p.place
	}
	p.draft = filepath.Join(beside, fmt.Sprintf("%s%d-%d", draftPrefix, t.Attempt, number))
	return p
}

// linkedFolders returns the links to folders on the way to the inputs, each after those above it.
func (p Plan) linkedFolders() (links []string) {
	seen := map[string]bool{".": true}
	for _, in := range p.In {
		for path := filepath.Clean(in); !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if _, err := os.Readlink(filepath.Join(p.Dir, path)); err == nil && p.isFolder(path) {
				links = append(links, path)
			}
		}
	}
	slices.Sort(links)
	return links
}

// within reports whether a clean path is a folder or lies in it.
func within(folder, path string) bool {
	return folder == "." || strings.HasPrefix(path+"/", folder+"/")
}

// inDraft returns the name that one of the output's paths has in its draft.
func (p *output) inDraft(path string) string {
	below, _ := filepath.Rel(p.path, path) // It lies within.
	return filepath.Join(content, below)
}

// RemoveDrafts removes the attempt's drafts, also those of an earlier daemon.
func (t *AttemptFiles) RemoveDrafts() (err error) {
	if t.Check() != nil {
		return nil // Nothing was fetched.
	}
	for _, p := range t.outputs() {
		err = errors.Join(err, removeTree(p.draft))
		if p.path != "." { // The folder may have appeared since.
			err = errors.Join(err, removeTree(filepath.Join(filepath.Dir(p.place), filepath.Base(p.draft))))
		}
	}
	return err
}

// FetchOutputs downloads an attempt's outputs into drafts, which the caller removes in the end. Its error is
// worded for the user.
func (c *Transfer) FetchOutputs(ctx context.Context, t *AttemptFiles) (Staged, error) {
	if err := t.Check(); err != nil {
		return Staged{}, err
	}
	if err := t.RemoveDrafts(); err != nil {
		return Staged{}, err
	}
	listed, err := t.ask(ctx, Request{Op: List, Paths: t.Out})
	if err != nil {
		return Staged{}, err
	}
	all := t.outputs()
	if err := sortInto(all, withoutRefreshedGitIndexes(listed.Entries)); err != nil {
		return Staged{}, err
	}
	all = slices.DeleteFunc(all, func(p *output) bool { return len(p.entries) == 0 })
	for _, p := range all {
		if err := c.fetch(ctx, t, p); err != nil {
			return Staged{}, p.wrap(err)
		}
		// The folders above the draft may be new too.
		for path := p.draft; path != t.Dir && within(t.Dir, path); path = filepath.Dir(path) {
			syncFolder(filepath.Dir(path))
		}
	}
	staged := Staged{Guard: t.Guard, Removed: listed.Removed, Skipped: listed.Skipped, outputs: all}
	for _, p := range all {
		for _, entry := range p.entries {
			if _, err := os.Readlink(filepath.Join(t.Dir, entry.Path)); err == nil && entry.Given != "" {
				staged.Links = append(staged.Links, entry.Path)
			}
		}
	}
	return staged, nil
}

// withoutRefreshedGitIndexes leaves out each .git/index that is all that changed in its repository.
// Commands that only read, such as git status, rewrite that file among fresh copies.
func withoutRefreshedGitIndexes(changes []Entry) []Entry {
	changedFiles := map[string]int{} // by the path before .git
	for _, entry := range changes {
		if repository, _, found := strings.Cut("/"+entry.Path, "/.git/"); found && !entry.Mode.IsDir() {
			changedFiles[repository]++
		}
	}
	return slices.DeleteFunc(changes, func(entry Entry) bool {
		repository, isIndex := strings.CutSuffix("/"+entry.Path, "/.git/index")
		return isIndex && entry.Given != "" && changedFiles[repository] == 1
	})
}

// sortInto gives each entry that a site has listed to the last output that holds it.
func sortInto(outputs []*output, entries []Entry) error {
	for _, entry := range entries {
		var holder *output
		for _, p := range outputs {
			if within(p.path, entry.Path) {
				holder = p
			}
		}
		if holder == nil || !filepath.IsLocal(entry.Path) || filepath.Clean(entry.Path) != entry.Path || entry.Size < 0 {
			return fmt.Errorf("the site offered %q, which no --out names", entry.Path)
		}
		// The folders that lead to an input are listed too, and alone they need no draft.
		if holder.undeclared && entry.Mode.IsDir() && holder.hasFolder(entry.Path) {
			continue
		}
		holder.entries = append(holder.entries, entry)
	}
	return nil
}

// hasFolder reports whether one of the output's paths is a folder at home.
func (p *output) hasFolder(path string) bool {
	below, _ := filepath.Rel(p.path, path) // It lies within.
	info, err := os.Stat(filepath.Join(p.place, below))
	return err == nil && info.IsDir()
}

// fetch downloads one output into its draft, and makes that durable.
func (c *Transfer) fetch(ctx context.Context, t *AttemptFiles, p *output) error {
	before := time.Now()
	if err := makeFolders(filepath.Dir(p.draft), t.Umask); err != nil {
		return err
	}
	if err := os.Mkdir(p.draft, 0o700); err != nil {
		return err
	}
	made, err := statFile(p.draft)
	if err != nil {
		return err
	}
	p.clockAhead = clockLead(made.changed, before, time.Now())
	if err := c.fillDraft(ctx, t, p); err != nil {
		return err
	}
	p.given = map[string]changedInput{}
	for _, entry := range p.entries {
		if entry.Given != "" {
			p.given[entry.Path] = changedInput{Path: []byte(entry.Path), Version: entry.Given, Appended: entry.Appended}
		}
	}
	return filepath.WalkDir(p.draft, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			syncFolder(path)
			return nil
		}
		state, err := statFile(path)
		p.ids = append(p.ids, state.id)
		return err
	})
}

func (c *Transfer) fillDraft(ctx context.Context, t *AttemptFiles, p *output) error {
	draft, err := os.OpenRoot(p.draft)
	if err != nil {
		return err
	}
	defer draft.Close()
	var left []Piece
	var folders []Entry
	for _, entry := range p.entries {
		if !entry.Mode.IsDir() {
			left = append(left, Piece{Entry: entry})
			continue
		}
		entry.Path = p.inDraft(entry.Path)
		if err := draft.MkdirAll(entry.Path, 0o777); err != nil {
			return err
		}
		folders = append(folders, entry)
	}
	if err := setFolderModes(draft, folders); err != nil {
		return err
	}
	return c.inBatches(ctx, left, func(batch []Piece) error {
		got, err := t.download(ctx, Get, batch)
		if err != nil {
			return err
		}
		for i, piece := range batch {
			piece.Path = p.inDraft(piece.Path)
			piece.Data = got[i].Data
			if err := piece.write(draft); err != nil {
				return fmt.Errorf("cannot write in %s: %w", filepath.Dir(p.draft), cause(err))
			}
		}
		return nil
	})
}

// write stores a piece in a draft. It syncs a file that is whole, since the site's copy is about to be removed.
func (p *Piece) write(draft *os.Root) error {
	file, err := create(draft, p.Path)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(p.Data, p.Offset)
	if err == nil && p.last() {
		err = errors.Join(setModeAndTime(draft, p.Entry), file.Sync())
	}
	return errors.Join(err, file.Close())
}

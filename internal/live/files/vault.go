package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// generations is how many checkpoints of a task are kept.
const generations = 2

// CheckpointStore is the absolute path of a folder at home that holds checkpoints. A
// task's has a folder SERIAL-ATTEMPT-COUNT for each, which appears whole.
type CheckpointStore string

// Erase removes the vault.
func (v CheckpointStore) Erase() error { return removeTree(string(v)) }

func (v CheckpointStore) file(name string) string { return filepath.Join(string(v), name) }

// kept returns the names of a task's checkpoints, oldest first.
func (v CheckpointStore) kept() (names []string, err error) {
	entries, err := os.ReadDir(string(v))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), draftPrefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// newest returns the path of a task's newest checkpoint, or "" if it has none.
func (v CheckpointStore) newest() string {
	kept, _ := v.kept() // Shelve reports a vault that cannot be read
	if len(kept) == 0 {
		return ""
	}
	return v.file(kept[len(kept)-1])
}

// shelved returns the trip to the attempt's shelf.
func (t *Trip) shelved(plan Plan) *Trip {
	return &Trip{Plan: plan, Worker: t.Worker, Attempt: t.Attempt, Line: t.Line, shelf: true}
}

// Shelve makes the attempt's shelf at the site, with its task's newest
// checkpoint. Its error is worded for the user.
func (c *Transfer) Shelve(ctx context.Context, t *Trip) (SavedCheckpoints, error) {
	for {
		kept, err := t.Checkpoints.kept()
		if err != nil {
			return "", err
		}
		var plan Plan
		if len(kept) > 0 {
			plan = Plan{Dir: t.Checkpoints.file(kept[len(kept)-1]), In: []string{resumeName}}
			if t.Held && exists(filepath.Join(plan.Dir, partialName)) {
				plan.In = append(plan.In, partialName)
			}
		}
		dir, err := c.Send(ctx, t.shelved(plan))
		// A twin's saves may have pushed that one out.
		if now, _ := t.Checkpoints.kept(); err == nil || slices.Equal(now, kept) {
			return SavedCheckpoints(dir), err
		}
	}
}

// Secure brings the attempt's newest save into the vault, unless it is there,
// and says which that is. Its error is worded for the user.
func (c *Transfer) Secure(ctx context.Context, of *Trip) (count int, size model.Bytes, err error) {
	t, v := of.shelved(Plan{}), of.Checkpoints
	picked, err := t.ask(ctx, Request{Op: Pick})
	if err != nil {
		return 0, 0, err
	}
	p := &parcel{path: ".", draft: v.file(fmt.Sprint(draftPrefix, t.Attempt))}
	if err := sortInto([]*parcel{p}, picked.Entries); err != nil {
		return 0, 0, err
	}
	kept, err := v.kept()
	if err != nil {
		return 0, 0, err
	}
	mark := fmt.Sprintf("-%d-%d", t.Attempt, picked.Count)
	if !slices.ContainsFunc(kept, func(name string) bool { return strings.HasSuffix(name, mark) }) {
		if err = removeTree(p.draft); err == nil { // an earlier daemon's
			err = c.fetch(ctx, t, p)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(p.draft, orderedName), strconv.AppendInt(nil, int64(of.Guard.Ordered), 10), 0o600)
		}
		if err == nil {
			err = v.admit(p, picked.Count, mark)
		}
		if err != nil {
			return 0, 0, errors.Join(err, removeTree(p.draft))
		}
	}
	_, _ = t.ask(ctx, Request{Op: Confirm, Count: picked.Count}) // it only lets an evicted runner leave sooner
	return picked.Count, Delivery{parcels: []*parcel{p}}.Size(), nil
}

// admit makes a draft the newest checkpoint, and once that is durable removes the oldest.
func (v CheckpointStore) admit(p *parcel, count int, mark string) error {
	kept, err := v.kept()
	if err != nil {
		return err
	}
	serial := 0
	if len(kept) > 0 {
		digits, _, _ := strings.Cut(kept[len(kept)-1], "-")
		serial, _ = strconv.Atoi(digits)
	}
	root, err := os.OpenRoot(string(v))
	if err != nil {
		return err
	}
	defer root.Close()
	m, draft := merger{Root: root, moving: true}, filepath.Base(p.draft)
	save := filepath.Join(draft, content, strconv.Itoa(count))
	if err = m.move(save+partialSuffix, filepath.Join(draft, partialName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = errors.Join(m.move(save+pickedSuffix, filepath.Join(draft, resumeName)), root.Remove(filepath.Dir(save)), m.sync(draft)); err != nil {
		return err
	}
	if err = errors.Join(m.move(draft, fmt.Sprintf("%010d%s", serial+1, mark)), m.sync(".")); err != nil {
		return err
	}
	for _, name := range kept[:max(0, len(kept)+1-generations)] {
		_ = removeTree(v.file(name)) // or with the next
	}
	return nil
}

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

// names returns the names of a task's checkpoints, oldest first.
func (v CheckpointStore) names() (names []string, err error) {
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
	kept, _ := v.names() // SendCheckpoint reports a vault that cannot be read
	if len(kept) == 0 {
		return ""
	}
	return v.file(kept[len(kept)-1])
}

// checkpointFiles returns the trip to the attempt's shelf.
func (t *AttemptFiles) checkpointFiles(plan Plan) *AttemptFiles {
	return &AttemptFiles{Plan: plan, Worker: t.Worker, Attempt: t.Attempt, Call: t.Call, forCheckpoints: true}
}

// SendCheckpoint makes the attempt's shelf at the site, with its task's newest
// checkpoint. Its error is worded for the user.
func (c *Transfer) SendCheckpoint(ctx context.Context, t *AttemptFiles) (SavedCheckpoints, error) {
	for {
		kept, err := t.Checkpoints.names()
		if err != nil {
			return "", err
		}
		var plan Plan
		if len(kept) > 0 {
			plan = Plan{Dir: t.Checkpoints.file(kept[len(kept)-1]), In: []string{resumeName}}
			if t.Copied && exists(filepath.Join(plan.Dir, partialName)) {
				plan.In = append(plan.In, partialName)
			}
		}
		dir, err := c.SendInputs(ctx, t.checkpointFiles(plan))
		// A twin's saves may have pushed that one out.
		if now, _ := t.Checkpoints.names(); err == nil || slices.Equal(now, kept) {
			return SavedCheckpoints(dir), err
		}
	}
}

// FetchCheckpoint brings the attempt's newest save into the vault, unless it is there,
// and says which that is. Its error is worded for the user.
func (c *Transfer) FetchCheckpoint(ctx context.Context, of *AttemptFiles) (count int, size model.Bytes, err error) {
	t, v := of.checkpointFiles(Plan{}), of.Checkpoints
	picked, err := t.ask(ctx, Request{Op: PickSave})
	if err != nil {
		return 0, 0, err
	}
	p := &output{path: ".", draft: v.file(fmt.Sprint(draftPrefix, t.Attempt))}
	if err := sortInto([]*output{p}, picked.Entries); err != nil {
		return 0, 0, err
	}
	kept, err := v.names()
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
			err = v.add(p, picked.Count, mark)
		}
		if err != nil {
			return 0, 0, errors.Join(err, removeTree(p.draft))
		}
	}
	_, _ = t.ask(ctx, Request{Op: ConfirmSave, Count: picked.Count}) // it only lets an evicted runner leave sooner
	return picked.Count, Staged{outputs: []*output{p}}.Size(), nil
}

// add makes a draft the newest checkpoint, and once that is durable removes the oldest.
func (v CheckpointStore) add(p *output, count int, mark string) error {
	kept, err := v.names()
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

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

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// generations is how many checkpoints of a task are kept.
const generations = 2

// CheckpointStore is the absolute path of a folder at home that holds checkpoints. A task's store has a folder
// named SERIAL-ATTEMPT-COUNT for each checkpoint, which appears whole.
type CheckpointStore string

// Erase removes the store.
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
	kept, _ := v.names() // SendCheckpoint reports a store that cannot be read
	if len(kept) == 0 {
		return ""
	}
	return v.file(kept[len(kept)-1])
}

// checkpointFiles returns a view of the attempt whose requests concern its SavedCheckpoints.
func (a *AttemptFiles) checkpointFiles(plan Plan) *AttemptFiles {
	return &AttemptFiles{Plan: plan, Worker: a.Worker, Attempt: a.Attempt, Call: a.Call, forCheckpoints: true}
}

// SendCheckpoint makes the attempt's SavedCheckpoints at the site, with its task's newest checkpoint in it. Its
// error is worded for the user.
func (t *Transfer) SendCheckpoint(ctx context.Context, a *AttemptFiles) (SavedCheckpoints, error) {
	for {
		kept, err := a.Checkpoints.names()
		if err != nil {
			return "", err
		}
		var plan Plan
		// A checkpoint folder that is used in place has been restored from here.
		if len(kept) > 0 && (a.Copied || a.CheckpointDir == "") {
			plan = Plan{Dir: a.Checkpoints.file(kept[len(kept)-1]), In: []string{resumeName}}
			if a.Copied && exists(filepath.Join(plan.Dir, partialName)) {
				plan.In = append(plan.In, partialName)
			}
		}
		dir, err := t.SendInputs(ctx, a.checkpointFiles(plan))
		// The saves of a backup attempt may have removed that checkpoint meanwhile.
		now, _ := a.Checkpoints.names()
		if err == nil || slices.Equal(now, kept) {
			return SavedCheckpoints(dir), err
		}
	}
}

// FetchCheckpoint copies the attempt's newest save into the store, unless it is there, and returns its number and
// size. Its error is worded for the user.
func (t *Transfer) FetchCheckpoint(ctx context.Context, a *AttemptFiles) (count int, size model.Bytes, err error) {
	saves, store := a.checkpointFiles(Plan{}), a.Checkpoints
	picked, err := saves.ask(ctx, Request{Op: PickSave, CheckpointDir: a.CheckpointDir})
	if err != nil {
		return 0, 0, err
	}
	o := &output{path: ".", draft: store.file(fmt.Sprint(draftPrefix, saves.Attempt))}
	if err := sortInto([]*output{o}, picked.Entries); err != nil {
		return 0, 0, err
	}
	kept, err := store.names()
	if err != nil {
		return 0, 0, err
	}
	mark := fmt.Sprintf("-%d-%d", saves.Attempt, picked.Count)
	if !slices.ContainsFunc(kept, func(name string) bool { return strings.HasSuffix(name, mark) }) {
		err := t.downloadCheckpoint(ctx, a, o, picked.Count)
		if err == nil {
			err = store.add(o.draft, mark)
		}
		if err != nil {
			return 0, 0, errors.Join(err, removeTree(o.draft))
		}
	}
	_, _ = saves.ask(ctx, Request{Op: ConfirmSave, Count: picked.Count}) // This only lets an evicted runner leave sooner.
	return picked.Count, Staged{outputs: []*output{o}}.Size(), nil
}

// downloadCheckpoint fills a draft with a save, in the form that a checkpoint has in the store.
func (t *Transfer) downloadCheckpoint(ctx context.Context, a *AttemptFiles, o *output, count int) error {
	if err := removeTree(o.draft); err != nil { // An earlier daemon may have left one.
		return err
	}
	missing, stored := a.splitStored(o.entries, count)
	if err := t.fetch(ctx, a.checkpointFiles(Plan{}), &output{path: o.path, draft: o.draft, entries: missing}); err != nil {
		return err
	}
	save := filepath.Join(o.draft, content, strconv.Itoa(count))
	if err := os.Rename(save+partialSuffix, filepath.Join(o.draft, partialName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(save+pickedSuffix, filepath.Join(o.draft, resumeName)); err != nil {
		return err
	}
	if err := a.Checkpoints.linkStored(o.draft, stored); err != nil {
		return err
	}
	if err := os.Remove(filepath.Dir(save)); err != nil {
		return err
	}
	return durable.Replace(filepath.Join(o.draft, orderedName), strconv.AppendInt(nil, int64(a.Guard.Ordered), 10))
}

// add makes a draft the newest checkpoint, and once that is durable removes the oldest. Its name ends with mark.
func (v CheckpointStore) add(draft, mark string) error {
	kept, err := v.names()
	if err != nil {
		return err
	}
	serial := 0
	if len(kept) > 0 {
		digits, _, _ := strings.Cut(kept[len(kept)-1], "-")
		serial, _ = strconv.Atoi(digits)
	}
	if err := durable.Rename(draft, v.file(fmt.Sprintf("%010d%s", serial+1, mark))); err != nil {
		return err
	}
	for _, name := range kept[:max(0, len(kept)+1-generations)] {
		_ = removeTree(v.file(name)) // The next save tries again.
	}
	return nil
}

package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// originalMark ends the name of the checkpoint that holds a checkpoint folder as it was before the task first ran.
	originalMark = "-0-0"
	// rejectedPrefix, an attempt's id and "=" go before the name of a checkpoint from which that
	// attempt could not resume. It then sorts as the oldest, and is the next to be removed.
	rejectedPrefix = "0-rejected-by-"
	// restoredForName is a file in a task's store. It names the last attempt for which the folder at home was restored.
	restoredForName = "restored-for"
	// displacedSuffix follows the name of a checkpoint folder, and names the folder for what was in the way of a restored copy.
	displacedSuffix = ".set-aside"
)

// PrepareCheckpointDir comes before the attempt's files are sent. Before a task's first attempt it stores the folder
// as it is. Before a later one that runs in place, it puts the newest checkpoint there. Its error is worded for the user.
func (a *AttemptFiles) PrepareCheckpointDir(ctx context.Context) error {
	if a.CheckpointDir == "" {
		return nil
	}
	if err := a.Check(); err != nil {
		return err
	}
	record, id := a.Checkpoints.file(restoredForName), fmt.Sprint(a.Attempt)
	if last, _ := os.ReadFile(record); string(last) == id {
		return nil // An earlier daemon has done it, so the attempt may be running by now.
	}
	kept, err := a.Checkpoints.names()
	switch {
	case err != nil:
	case len(kept) == 0:
		err = a.storeOriginal(ctx)
	case !a.Copied:
		err = a.restoreAtHome()
	}
	if err != nil {
		return fmt.Errorf("--checkpoint-dir %q: %w", a.CheckpointDir, err)
	}
	return durable.Replace(record, []byte(id))
}

// storeOriginal makes the folder at home the task's first checkpoint, even if it is
// empty. An attempt that dies in its first save then leaves the next no half-written files.
func (a *AttemptFiles) storeOriginal(ctx context.Context) error {
	folder := filepath.Join(a.Dir, a.CheckpointDir)
	listing, err := ListFolder(folder)
	if err != nil {
		return err
	}
	draft := a.Checkpoints.file(fmt.Sprint(draftPrefix, a.Attempt))
	if err := errors.Join(removeTree(draft), os.MkdirAll(draft, 0o700)); err != nil {
		return err
	}
	copier := SavedCheckpoints(draft).FolderCopier(folder)
	err = copier.Copy(ctx, listing, filepath.Join(draft, resumeName))
	if err == nil {
		err = errors.Join(removeTree(copier.blobs), SyncOutput(draft, resumeName))
	}
	if err != nil {
		return errors.Join(err, removeTree(draft))
	}
	return a.Checkpoints.add(draft, originalMark)
}

// restoreAtHome puts the newest checkpoint in the folder at home. It deletes nothing, since what is in the way may be the user's.
func (a *AttemptFiles) restoreAtHome() error {
	folder := filepath.Join(a.Dir, a.CheckpointDir)
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target // A link may lead to another file system, and a rename does not cross those.
	}
	var aside string
	return restoreFolder(filepath.Join(a.Checkpoints.newest(), resumeName), folder, func(path string) (err error) {
		if aside == "" {
			aside, err = a.makeAsideFolder(folder + displacedSuffix)
			if err != nil {
				return err
			}
		}
		if err := makeFolders(filepath.Dir(filepath.Join(aside, path)), a.Umask); err != nil {
			return err
		}
		return os.Rename(filepath.Join(folder, path), filepath.Join(aside, path))
	})
}

// makeAsideFolder makes a folder within parent, whose name is the first number that is free.
func (a *AttemptFiles) makeAsideFolder(parent string) (string, error) {
	number := 1
	for exists(filepath.Join(parent, strconv.Itoa(number))) {
		number++
	}
	folder := filepath.Join(parent, strconv.Itoa(number))
	return folder, makeFolders(folder, a.Umask)
}

// splitStored divides the entries of a save into those that must be fetched, and the
// paths of the blobs among them that the task's newest checkpoint holds already.
func (a *AttemptFiles) splitStored(entries []Entry, count int) (missing []Entry, stored []string) {
	blobs := filepath.Join(strconv.Itoa(count)+pickedSuffix, blobsName)
	newest := a.Checkpoints.newest()
	for _, entry := range entries {
		path := filepath.Join(resumeName, blobsName, filepath.Base(entry.Path))
		if a.CheckpointDir != "" && newest != "" && filepath.Dir(entry.Path) == blobs && exists(filepath.Join(newest, path)) {
			stored = append(stored, path)
		} else {
			missing = append(missing, entry)
		}
	}
	return missing, stored
}

// linkStored gives a draft some blobs of the newest checkpoint.
func (v CheckpointStore) linkStored(draft string, paths []string) error {
	newest := v.newest()
	for _, path := range paths {
		if err := os.Link(filepath.Join(newest, path), filepath.Join(draft, path)); err != nil {
			return err
		}
	}
	syncFolder(filepath.Join(draft, resumeName, blobsName))
	return nil
}

// FallBack follows an attempt that failed as soon as it had resumed, and reports whether the task is now to resume
// from an older checkpoint. If that has failed too, the newer one was not the cause, and is the newest again.
func (v CheckpointStore) FallBack(failed model.AttemptID) (bool, error) {
	kept, err := v.names()
	if err != nil || len(kept) < generations {
		return false, err
	}
	oldest, newest := kept[0], kept[len(kept)-1]
	rejectedNow := fmt.Sprint(rejectedPrefix, failed, "=")
	_, formerName, wasRejected := strings.Cut(oldest, "=")
	switch {
	case strings.HasPrefix(oldest, rejectedNow):
		return true, nil // The attempt's end has been reported again.
	case strings.Contains(newest, fmt.Sprint("-", failed, "-")):
		return false, nil // It made a save of its own, so it had resumed well.
	case wasRejected:
		return false, durable.Rename(v.file(oldest), v.file(formerName))
	}
	err = durable.Rename(v.file(newest), v.file(rejectedNow+newest))
	return err == nil, err
}

// checkCheckpointDir refuses a checkpoint folder that is not a folder of its own within the job's.
func (p Plan) checkCheckpointDir() error {
	if err := p.checkPath(p.CheckpointDir); err != nil {
		return err
	}
	if filepath.Clean(p.CheckpointDir) == "." {
		return errors.New("is the job's whole folder; have the program save into a folder within it")
	}
	return nil
}

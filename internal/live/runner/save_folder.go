package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/duly-scheduler/duly/internal/live/backoff"
	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/live/runner/proc"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

const (
	// A checkpoint folder is copied once stillLooks looks in a row, folderPoll apart, have found it at rest.
	// More would pass over the saves of a program that saves often, and fewer would mistake a gap between two files for the end.
	folderPoll = 250 * time.Millisecond
	stillLooks = 4
	// The pause after a look is at least this many times as long as the look, so that a large folder costs little.
	folderRestFactor = 10
	// folderRetry is the pause after a copy that failed.
	folderRetry = 10 * time.Second
)

// folderWatch turns the checkpoints that a program keeps in a folder of its own
// into saves. It puts them in the attempt's save folder, as a task that saves by itself would.
type folderWatch struct {
	name    string // The folder as the user named it.
	path    string
	saveDir string
	copier  *files.FolderCopier

	stop     context.CancelFunc     // It is nil until the attempt has started.
	openFile atomic.Pointer[string] // The file that was last seen open for writing, since the last copy.
	failures chan error

	// The rest belongs to the runner's loop.
	resumed   bool      // The folder held files when the attempt started.
	homeCount int       // The newest save that is known to be home.
	homeAt    time.Time // When that was seen.
}

func newFolderWatch(dir, name string, saves files.SavedCheckpoints) *folderWatch {
	path := filepath.Join(dir, name)
	return &folderWatch{name: name, path: path, saveDir: saves.SaveDir(), copier: saves.FolderCopier(path), failures: make(chan error, 1)}
}

// listCheckpointDir returns what an attempt's checkpoint folder holds before it starts, which is no new save.
func (a *attempt) listCheckpointDir() (files.FolderListing, error) {
	if a.saver == nil || a.saver.folder == nil {
		return nil, nil
	}
	listing, err := files.ListFolder(a.saver.folder.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read --checkpoint-dir %q: %w", a.saver.folder.name, err)
	}
	return listing, nil
}

// watchCheckpointDir begins to watch the checkpoint folder of an attempt that has started, if it has one.
func (r *runner) watchCheckpointDir(a *attempt, initial files.FolderListing) {
	if a.saver == nil || a.saver.folder == nil {
		return
	}
	first, mark, tag := a.pid, r.mark(a.id), r.tag(a.id)
	processes := func() []int {
		return proc.Tree(proc.All(), func(p proc.Process) bool {
			return p.PID == first || p.Parent == os.Getpid() && (proc.ReadTag(p.PID) == tag || proc.Mark(p.PID) == mark)
		})
	}
	w := a.saver.folder
	ctx, stop := context.WithCancel(context.Background())
	w.stop, w.resumed = stop, initial.HasFiles()
	go w.run(ctx, initial, func() bool { return w.isLeftAlone(first, processes()) })
}

// run copies the folder whenever it has changed and come to rest, until ctx ends.
func (w *folderWatch) run(ctx context.Context, saved files.FolderListing, leftAlone func() bool) {
	var previous files.FolderListing
	still, copies := 0, 0
	for pause := folderPoll; backoff.Sleep(ctx, pause); {
		began := time.Now()
		listing, err := files.ListFolder(w.path)
		still++
		if !listing.HasFiles() || listing.Equal(saved) || !leftAlone() || !listing.Equal(previous) {
			still = 0
		}
		previous = listing
		pause = max(folderPoll, folderRestFactor*time.Since(began))
		if err == nil && still >= stillLooks {
			copies++
			err = w.save(ctx, listing, copies)
			if err == nil {
				saved = listing
			}
		}
		if err != nil && !errors.Is(err, files.ErrFolderChanged) {
			pause = folderRetry
			select {
			case w.failures <- err:
			default: // The last one has not been reported yet.
			}
		}
	}
}

// isLeftAlone reports whether the program runs, and has no file in the folder open for
// writing. One that has died or is paused may have got no further than the middle of a save.
func (w *folderWatch) isLeftAlone(first int, processes []int) bool {
	folder, err := filepath.EvalSymlinks(w.path)
	if err != nil || !slices.Contains(processes, first) || slices.ContainsFunc(processes, proc.HeldBySignal) {
		return false
	}
	for _, pid := range processes {
		if path := proc.FileWrittenIn(pid, folder); path != "" {
			w.openFile.Store(&path)
			return false
		}
	}
	return true
}

func (w *folderWatch) save(ctx context.Context, listing files.FolderListing, number int) error {
	draft := filepath.Join(w.saveDir, "draft")
	if err := w.copier.Copy(ctx, listing, draft); err != nil {
		return err
	}
	w.openFile.Store(nil)
	return os.Rename(draft, filepath.Join(w.saveDir, fmt.Sprint(number, savedSuffix)))
}

// diagnose says why the folder has given no save, and what would help.
func (w *folderWatch) diagnose(waited time.Duration) string {
	if path := w.openFile.Load(); path != nil {
		return fmt.Sprintf("--checkpoint-dir %q could not be copied within %s, since %q was open for writing; keep logs and the like in another folder",
			w.name, shortDuration(waited), filepath.Base(*path))
	}
	return fmt.Sprintf("no new checkpoint came to rest in --checkpoint-dir %q within %s; check that the program saves there, and have it save more often, or raise save_within in duly.toml",
		w.name, shortDuration(waited))
}

// pollFolder reports the copies of an attempt's checkpoint folder that failed, and says whether it has only just saved.
// Such a task cannot be asked to save, so this is the moment at which a stop loses least.
func (r *runner) pollFolder(a *attempt, now time.Time) (justSaved bool) {
	s, w := a.saver, a.saver.folder
	if w == nil {
		return false
	}
	select {
	case err := <-w.failures:
		r.reportMissedSave(a, fmt.Sprintf("cannot copy --checkpoint-dir %q on site %s: %v", w.name, r.Site, err))
	default:
	}
	if s.count > w.homeCount {
		if _, complete := s.checkpoints.Copy(s.count); complete {
			w.homeCount, w.homeAt = s.count, now
		}
	}
	return s.count > 0 && s.count == w.homeCount && now.Sub(w.homeAt) < s.patience
}

// settleFolder ends the watch on the checkpoint folder of an attempt that is over.
func (r *runner) settleFolder(a *attempt) {
	w := a.saver.folder
	if w.stop == nil {
		return
	}
	w.stop()
	if a.outcome == model.Failed {
		r.takeSaves(a)
	}
	if a.outcome != model.Done {
		return
	}
	if listing, _ := files.ListFolder(w.path); !listing.HasFiles() && a.saver.count == 0 {
		r.reportMissedSave(a, fmt.Sprintf("it wrote nothing in --checkpoint-dir %q; check that the program saves there", w.name))
	}
	if a.staged {
		_ = os.MkdirAll(w.path, 0o777) // It comes home as an output, and its fetch says if it is missing.
	}
}

package files

import (
	"errors"
	"path/filepath"
	"testing"
)

// folderSaver is an attempt whose program keeps its checkpoints in the folder "state" at home.
type folderSaver struct {
	*saver
	copier *FolderCopier
}

func (r *rig) folderSaver() *folderSaver {
	r.Helper()
	a := r.attempt("", "")
	a.Checkpoints, a.CheckpointDir = CheckpointStore(r.around()+"/store"), "state"
	r.must(a.PrepareCheckpointDir(r.Context()))
	saves, err := r.transfer.SendCheckpoint(r.Context(), a)
	r.must(err)
	r.must(saves.Open())
	return &folderSaver{&saver{rig: r, attempt: a, saves: saves}, saves.FolderCopier(r.dir + "/state")}
}

// saveAfter runs a script in the job's folder, brings a copy home, and returns how many blobs were sent.
func (s *folderSaver) saveAfter(script string) (sent int) {
	s.Helper()
	s.shell(s.dir, script)
	listing, err := ListFolder(s.dir + "/state")
	s.must(err)
	s.must(s.copier.Copy(s.Context(), listing, s.saves.SaveDir()+"/new"))
	s.count++
	s.must(s.saves.Take(s.saves.SaveDir()+"/new", s.count))
	s.intercept = func(request Request, _ *Answer) {
		for _, piece := range request.Pieces {
			if request.Op == Get && filepath.Base(piece.Path) != indexName {
				sent++
			}
		}
	}
	_, _, err = s.transfer.FetchCheckpoint(s.Context(), s.attempt)
	s.must(err)
	return sent
}

func TestOnlyTheChangedFilesOfACheckpointFolderAreSent(t *testing.T) {
	r := newRig(t, "mkdir state; echo base >state/base")
	s := r.folderSaver()
	first := s.saveAfter("echo 1 >state/one; echo 1a >state/step")
	second := s.saveAfter("echo 2a >state/step; ln -s step state/last")
	if first != 2 || second != 1 {
		t.Errorf("the saves sent %d and %d files, want 2 and 1", first, second)
	}
	r.shell(r.dir, "rm -r state")
	r.folderSaver()
	r.shell(r.dir, `[ "$(readlink state/last)" = step ] && rm state/last`)
	r.holds(r.dir+"/state", contents{"base": "base", "one": "1", "step": "2a"})
}

func TestRestoringACheckpointFolderDeletesNothing(t *testing.T) {
	r := newRig(t, "mkdir state")
	r.folderSaver().saveAfter("echo good >state/step; echo same >state/other")
	r.shell(r.dir, "echo torn >state/step; mkdir state/notes; echo mine >state/notes/today")
	running := r.folderSaver()
	r.holds(r.dir+"/state", contents{"step": "good", "other": "same"})
	r.holds(r.dir+"/state.set-aside", contents{"1/step": "torn", "1/notes/today": "mine"})

	// A daemon that restarts leaves the folder of a running attempt alone.
	r.shell(r.dir, "echo later >state/step")
	r.must(running.attempt.PrepareCheckpointDir(r.Context()))
	r.holds(r.dir+"/state", contents{"step": "later", "other": "same"})
}

func TestACheckpointFolderThatChangesIsNotCopied(t *testing.T) {
	r := newRig(t, "mkdir state; echo 1 >state/step")
	s := r.folderSaver()
	listing, err := ListFolder(r.dir + "/state")
	r.must(err)
	r.shell(r.dir, "echo more >>state/step")
	if err := s.copier.Copy(r.Context(), listing, s.saves.SaveDir()+"/new"); !errors.Is(err, ErrFolderChanged) {
		t.Errorf("the copy ended with %v", err)
	}
}

func TestTheNewestCheckpointReturnsIfTheOlderFailsToo(t *testing.T) {
	r := newRig(t, "mkdir state")
	saving := r.folderSaver()
	saving.saveAfter("echo older >state/step")
	saving.saveAfter("echo newest >state/step")
	fails := func(s *folderSaver, want bool) {
		t.Helper()
		if got, err := s.attempt.Checkpoints.FallBack(s.attempt.Attempt); got != want || err != nil {
			t.Fatalf("attempt %d falls back: %v (%v), want %v", s.attempt.Attempt, got, err, want)
		}
	}
	fails(saving, false)
	second := r.folderSaver()
	fails(second, true)
	fails(second, true)
	third := r.folderSaver()
	r.holds(r.dir+"/state", contents{"step": "older"})
	fails(third, false)
	r.folderSaver()
	r.holds(r.dir+"/state", contents{"step": "newest"})
}

package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// saver is an attempt that makes checkpoints, and the runner that takes them.
type saver struct {
	*rig
	attempt *AttemptFiles
	saves   SavedCheckpoints
	count   int
}

func (r *rig) saver() *saver {
	r.Helper()
	t := r.attempt("", "")
	t.Checkpoints = CheckpointStore(r.dir + "/vault")
	saves, err := r.transfer.SendCheckpoint(r.Context(), t)
	r.must(err)
	r.must(saves.Open())
	return &saver{rig: r, attempt: t, saves: saves}
}

// save makes one that takes several batches to copy.
func (s *saver) save() {
	s.count++
	s.shell(s.saves.SaveDir(), fmt.Sprintf("mkdir -p new/part; echo %d >new/part/count; head -c 100000 /dev/zero | tr '\\0' ' ' >new/blank", s.count))
	s.must(s.saves.Take(s.saves.SaveDir()+"/new", s.count))
}

func (s *saver) fetches(want int) {
	s.Helper()
	count, size, err := s.transfer.FetchCheckpoint(s.Context(), s.attempt)
	if _, complete := s.saves.Copy(want); err != nil || count != want || size != 100002 || !complete {
		s.Fatalf("secured save %d of %d bytes (%v, confirmed %v), want save %d", count, size, err, complete, want)
	}
}

func (r *rig) resumesFrom(count string) {
	r.Helper()
	dir, _ := r.saver().saves.ResumeDir()
	r.holds(dir, contents{"part/count": count, "blank": ""})
}

func TestStoreKeepsTwoGenerationsAndResumesTheNewest(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	if dir, ok := s.saves.ResumeDir(); ok {
		t.Errorf("a fresh start has %s", dir)
	}
	for count := 1; count <= 4; count++ {
		s.save()
		s.fetches(count)
	}
	s.fetches(4) // as a daemon does after a restart
	home, err := s.attempt.Checkpoints.names()
	r.must(err)
	atSite, _ := filepath.Glob(s.saves.file("*/blank"))
	if fmt.Sprint(home) != "[0000000003-1-3 0000000004-1-4]" || len(atSite) != 1 {
		t.Errorf("home has %q, and the site %q", home, atSite)
	}
	r.resumesFrom("4")
	r.holds(r.site.inputs(), contents{})
}

func TestCopyEndsThoughTheTaskSavesFaster(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	s.save()
	r.intercept = func(request Request, _ *Answer) {
		if request.Op == Get {
			s.save()
		}
	}
	s.fetches(1)
	r.intercept = func(Request, *Answer) {}
	r.resumesFrom("1")
	s.fetches(s.count)
}

func TestCopyThatBreaksOffLeavesTheSaveBefore(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	s.save()
	s.fetches(1)
	s.save()
	r.transfer = NewTransfer(func(float64) {}) // whose batches are small again
	r.intercept = func(request Request, _ *Answer) {
		if request.Op == Get {
			r.must(os.RemoveAll(filepath.Dir(string(s.saves))))
		}
	}
	if _, _, err := r.transfer.FetchCheckpoint(t.Context(), s.attempt); !errors.Is(err, ErrLost) {
		t.Errorf("the error is %v", err)
	}
	r.resumesFrom("1")
}

// Only root could move such a folder as it is, so the mode is checked too.
func TestReadOnlySaveIsTaken(t *testing.T) {
	s := newRig(t, "").saver()
	s.shell(s.saves.SaveDir(), "mkdir new; echo 1 >new/count; chmod -R a-w new")
	s.must(s.saves.Take(s.saves.SaveDir()+"/new", 1))
	s.hasModes(string(s.saves), map[string]os.FileMode{"1": 0o700, "1/count": 0o444})
}

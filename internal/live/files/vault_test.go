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
	trip  *Trip
	shelf SavedCheckpoints
	count int
}

func (r *rig) saver() *saver {
	r.Helper()
	t := r.trip("", "")
	t.Checkpoints = CheckpointStore(r.dir + "/vault")
	shelf, err := r.courier.Shelve(r.Context(), t)
	r.must(err)
	r.must(shelf.Open())
	return &saver{rig: r, trip: t, shelf: shelf}
}

// save makes one that takes several loads to copy.
func (s *saver) save() {
	s.count++
	s.shell(s.shelf.SaveDir(), fmt.Sprintf("mkdir -p new/part; echo %d >new/part/count; head -c 100000 /dev/zero | tr '\\0' ' ' >new/blank", s.count))
	s.must(s.shelf.Take(s.shelf.SaveDir()+"/new", s.count))
}

func (s *saver) secures(want int) {
	s.Helper()
	count, size, err := s.courier.Secure(s.Context(), s.trip)
	if _, complete := s.shelf.Copy(want); err != nil || count != want || size != 100002 || !complete {
		s.Fatalf("secured save %d of %d bytes (%v, confirmed %v), want save %d", count, size, err, complete, want)
	}
}

func (r *rig) resumesFrom(count string) {
	r.Helper()
	dir, _ := r.saver().shelf.ResumeDir()
	r.holds(dir, contents{"part/count": count, "blank": ""})
}

func TestVaultKeepsTwoGenerationsAndResumesTheNewest(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	if dir, ok := s.shelf.ResumeDir(); ok {
		t.Errorf("a fresh start has %s", dir)
	}
	for count := 1; count <= 4; count++ {
		s.save()
		s.secures(count)
	}
	s.secures(4) // as a daemon does after a restart
	home, err := s.trip.Checkpoints.kept()
	r.must(err)
	atSite, _ := filepath.Glob(s.shelf.file("*/blank"))
	if fmt.Sprint(home) != "[0000000003-1-3 0000000004-1-4]" || len(atSite) != 1 {
		t.Errorf("home has %q, and the site %q", home, atSite)
	}
	r.resumesFrom("4")
	r.holds(r.depot.inputs(), contents{})
}

func TestCopyEndsThoughTheTaskSavesFaster(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	s.save()
	r.meddle = func(request Request, _ *Answer) {
		if request.Op == Get {
			s.save()
		}
	}
	s.secures(1)
	r.meddle = func(Request, *Answer) {}
	r.resumesFrom("1")
	s.secures(s.count)
}

func TestCopyThatBreaksOffLeavesTheSaveBefore(t *testing.T) {
	r := newRig(t, "")
	s := r.saver()
	s.save()
	s.secures(1)
	s.save()
	r.courier = NewTransfer(func(float64) {}) // whose loads are small again
	r.meddle = func(request Request, _ *Answer) {
		if request.Op == Get {
			r.must(os.RemoveAll(filepath.Dir(string(s.shelf))))
		}
	}
	if _, _, err := r.courier.Secure(t.Context(), s.trip); !errors.Is(err, ErrLost) {
		t.Errorf("the error is %v", err)
	}
	r.resumesFrom("1")
}

// Only root could move such a folder as it is, so the mode is checked too.
func TestReadOnlySaveIsTaken(t *testing.T) {
	s := newRig(t, "").saver()
	s.shell(s.shelf.SaveDir(), "mkdir new; echo 1 >new/count; chmod -R a-w new")
	s.must(s.shelf.Take(s.shelf.SaveDir()+"/new", 1))
	s.hasModes(string(s.shelf), map[string]os.FileMode{"1": 0o700, "1/count": 0o444})
}

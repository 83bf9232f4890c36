package files

import (
	"bytes"
	"os"
	"testing"
	"time"
)

// keep has the SiteDir keep what an attempt left, and then releases its worker.
func (r *rig) keep(t *AttemptFiles) {
	r.Helper()
	for _, op := range []Op{Prune, Keep, Keep} {
		_, err := t.ask(r.Context(), Request{Op: op})
		r.must(err)
	}
	_, err := r.call(r.Context(), Request{Op: Remove, Worker: t.Worker})
	r.must(err)
}

func (r *rig) tar(t *AttemptFiles) []byte {
	r.Helper()
	archive, err := r.transfer.OpenArchive(r.Context(), t)
	r.must(err)
	var packed bytes.Buffer
	r.must(archive.WriteTar(r.Context(), &packed))
	return packed.Bytes()
}

func (r *rig) unpack(archive []byte, dir string) error {
	unpacker, err := NewUnpacker(dir)
	r.must(err)
	defer unpacker.Close()
	if err := unpacker.Add(bytes.NewReader(archive), "."); err != nil {
		return err
	}
	return unpacker.Finish()
}

func TestKeptFilesComeBackWhole(t *testing.T) {
	r := newRig(t, "echo input >in")
	attempt := r.attempt("in", "")
	r.run(attempt, `seq 100000 >long; : >empty; echo odd >"$(printf 'caf\351')"; mkfifo pipe; ln -s /nowhere link
		mkdir closed; echo secret >closed/file; chmod 0 closed/file closed; echo run >program; chmod 750 program`)
	r.keep(attempt)
	r.must(r.unpack(r.tar(attempt), r.dir+"/got"))
	r.shell(r.dir+"/got", `seq 100000 | cmp - long; grep -q odd "$(printf 'caf\351')"; rm long caf*`)
	r.holds(r.dir+"/got", contents{"empty": "", "link": "link", "closed/file": "secret", "program": "run"})
	r.hasModes(r.dir+"/got", map[string]os.FileMode{"program": 0o750})
}

func TestCutArchiveLeavesNothing(t *testing.T) {
	r := newRig(t, "")
	attempt := r.attempt("", "")
	r.run(attempt, "echo a >a; seq 100000 >b")
	r.keep(attempt)
	archive := r.tar(attempt)
	r.refused(r.unpack(archive[:len(archive)/2], r.dir), "unexpected EOF")
	r.holds(r.dir, contents{})
}

func TestSiteRemovesKeptFilesInTime(t *testing.T) {
	r := newRig(t, "")
	attempt := r.attempt("", "")
	r.run(attempt, "echo a >a; touch -t 200001010000 a . ..")
	r.keep(attempt)
	for _, c := range []struct {
		age   time.Duration
		stays bool
	}{{0, true}, {KeptRetention - time.Hour, true}, {KeptRetention + time.Hour, false}} {
		if then := time.Now().Add(-c.age); c.age > 0 {
			r.must(os.Chtimes(string(r.site.keptFolder(attempt.Attempt)), then, then))
		}
		tidied, err := r.call(r.Context(), Request{Op: Expire})
		r.must(err)
		if _, err := r.transfer.OpenArchive(r.Context(), attempt); (err == nil) != c.stays || tidied.HoldsFiles != c.stays {
			t.Errorf("after %v the error is %v, and the depot says that it holds something: %t", c.age, err, tidied.HoldsFiles)
		}
	}
}

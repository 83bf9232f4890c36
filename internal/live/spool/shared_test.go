package spool

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func TestSharedMailComesInOrderAndWhole(t *testing.T) {
	dir, s := spoolMadeBy(t, Dir.CreateShared)
	mailbox, err := dir.OpenMailbox()
	check(t, err)
	defer mailbox.Close()
	check(t, os.WriteFile(filepath.Join(dir.mailbox(), draftPrefix+"1"), []byte(`{"stop":[99]}`), 0o600))
	var want []Batch
	for id := range model.AttemptID(20) {
		want = append(want, Batch{Stop: []model.AttemptID{id}})
		check(t, s.Post(t.Context(), want[id]))
	}
	got, err := mailbox.Take(t.Context())
	check(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("took %+v, want %+v", got, want)
	}
	if left, _ := os.ReadDir(dir.mailbox()); len(left) != 1 {
		t.Errorf("beside the draft, %v is left", left)
	}
}

// A file server may show a file's later pages before its earlier ones.
func TestSharedJournalWaitsForAHole(t *testing.T) {
	dir, s := spoolMadeBy(t, Dir.CreateShared)
	const first, second = `{"kind":"started","attempt":1}` + "\n", `{"kind":"ended","attempt":1}` + "\n"
	for _, step := range []struct {
		journal string
		want    int
	}{{string(make([]byte, len(first))) + second, 0}, {first + second, 2}, {first + second, 0}} {
		check(t, os.WriteFile(dir.journal(), []byte(step.journal), 0o600))
		got, err := s.Reports(t.Context(), false)
		check(t, err)
		if len(got) != step.want {
			t.Errorf("of %q, read %+v", step.journal, got)
		}
	}
}

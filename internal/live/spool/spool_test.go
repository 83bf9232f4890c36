package spool

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSpool(t *testing.T) (Dir, Spool) { return spoolMadeBy(t, Dir.Create) }

func spoolMadeBy(t *testing.T, create func(Dir) error) (Dir, Spool) {
	dir := Dir(filepath.Join(t.TempDir(), "spool"))
	check(t, create(dir))
	s, err := dir.Open()
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return dir, s
}

func appendTo(t *testing.T, path, text string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	check(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	check(t, err)
}

func TestBatchArrivesIntactBehindATornOne(t *testing.T) {
	dir, s := newSpool(t)
	mailbox, err := dir.OpenMailbox()
	check(t, err)
	defer mailbox.Close()
	env := []string{"A=\xff"}
	batch := Batch{
		Orders: []Order{
			{Attempt: 1, Job: 2, Needs: model.Resources{CPUs: 3}, Timeout: 4, Argv: []string{"a\n", "", "\xe9"}, Dir: "/\xe9", Env: env, Vars: []string{"B="}},
			{Attempt: 2, Env: env},
			{Attempt: 3, Saving: Saving{Trigger: "USR1", Timeout: 7}},
		},
		Staging:  []Staging{{Attempt: 3, Dir: "/\xe9", CheckpointDir: "/\xff", Trouble: "none"}},
		Withdraw: []model.AttemptID{4}, Stop: []model.AttemptID{5}, Collect: []model.AttemptID{6},
		Save: []model.AttemptID{7}, Suspend: []model.AttemptID{8},
	}
	appendTo(t, dir.mailbox(), `{"stop":[9`)
	check(t, s.Post(t.Context(), batch))
	got, err := mailbox.Take(t.Context())
	check(t, err)
	if !reflect.DeepEqual(got, []Batch{batch}) {
		t.Errorf("took %+v, want %+v", got, batch)
	}
	if envs := len(storedForm(batch).Envs); envs != 2 {
		t.Errorf("two environments were written as %d", envs)
	}
}

func TestHalfWrittenReportWaits(t *testing.T) {
	dir, s := newSpool(t)
	for _, step := range []struct {
		text string
		want []Report
	}{
		{`{"kind":"started",`, nil},
		{`"attempt":1}` + "\n\x00\x00\n", []Report{{Kind: Started, Attempt: 1}}},
		{"", nil},
	} {
		appendTo(t, dir.journal(), step.text)
		got, err := s.Reports(t.Context(), false)
		check(t, err)
		if !reflect.DeepEqual(got, step.want) {
			t.Errorf("after %q, read %+v", step.text, got)
		}
	}
}

func TestJournalForgetsOnlyWhatIsCollected(t *testing.T) {
	t.Run("here", func(t *testing.T) { journalForgets(t, Dir.Create) })
	t.Run("shared", func(t *testing.T) { journalForgets(t, Dir.CreateShared) })
}

func journalForgets(t *testing.T, create func(Dir) error) {
	dir, s := spoolMadeBy(t, create)
	journal, err := dir.OpenJournal()
	check(t, err)
	defer journal.Close()
	kept := []Report{
		{Kind: RoundTrip, Takes: 5},
		{Kind: Started, Attempt: 1}, {Kind: Saved, Attempt: 1, Count: 7}, {Kind: Missed, Attempt: 1},
		{Kind: Saved, Attempt: 2, Count: 1}, {Kind: Ended, Attempt: 2},
	}
	journal.Add(Report{Kind: Saved, Attempt: 1, Count: 6})
	for _, report := range kept {
		journal.Add(report)
	}
	for id := model.AttemptID(3); id < 3*maxOutdatedReports; id++ {
		journal.Add(Report{Kind: Ended, Attempt: id})
		check(t, journal.Flush())
		got, err := s.Reports(t.Context(), true)
		check(t, err)
		if got[len(got)-1].Attempt != id {
			t.Fatalf("after attempt %d ended, read %+v", id, got)
		}
		for _, id := range []model.AttemptID{1, id} { // the first still runs, so it must stay
			_, err = journal.Collect(id)
			check(t, err)
		}
	}
	again, err := dir.Open()
	check(t, err)
	defer again.Close()
	got, err := again.Reports(t.Context(), false)
	check(t, err)
	if len(got) > 2*maxOutdatedReports || !reflect.DeepEqual(got[:len(kept)], kept) {
		t.Errorf("a new reader finds %d reports, beginning %+v", len(got), got[:len(kept)])
	}
}

package sites

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// trialNote is kept in a file for as long as a trial may have a worker. The store
// does not know that worker, and may not know its site. Without the note, a daemon
// that dies would therefore leave a job in a batch queue.
type trialNote struct {
	Site   spec.Site      `json:"site"`
	Worker model.WorkerID `json:"worker"`
}

func (m *Manager) trialNotesDir() string { return filepath.Join(m.deps.Home.State, "trials") }

func (m *Manager) trialNotePath(worker model.WorkerID) string {
	return filepath.Join(m.trialNotesDir(), fmt.Sprint(worker))
}

// releaseOldTrials releases, in the background, the workers of an earlier daemon's
// trials. Each gets one try, since a site that was never added may never answer.
func (m *Manager) releaseOldTrials() {
	notes, _ := os.ReadDir(m.trialNotesDir()) // There is no folder before the first trial.
	for _, note := range notes {
		go func() {
			path := filepath.Join(m.trialNotesDir(), note.Name())
			err := m.releaseOldTrial(path)
			err = errors.Join(err, os.Remove(path))
			if err != nil {
				m.deps.Log.Warn("a test task's worker may be left", "worker", note.Name(), "error", err)
			}
		}()
	}
}

func (m *Manager) releaseOldTrial(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var note trialNote
	if err := json.Unmarshal(text, &note); err != nil {
		return err
	}
	site, err := m.open(note.Site)
	if err != nil {
		return err
	}
	return trialWorker{site, note.Worker}.release(context.Background())
}

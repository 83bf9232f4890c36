package daemon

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

// trialNote is kept in a file for as long as a trial may have a worker. The
// store knows neither that worker nor, it may be, its site, so without the note
// a daemon that dies would leave a job in a batch queue.
type trialNote struct {
	Site   spec.Site      `json:"site"`
	Worker model.WorkerID `json:"worker"`
}

func (d *Daemon) trialNotes() string { return filepath.Join(d.config.Home.State, "trials") }

// noteTrial returns the note's path.
func (d *Daemon) noteTrial(r trialRun) (string, error) {
	path := filepath.Join(d.trialNotes(), fmt.Sprint(r.worker))
	text, err := json.Marshal(trialNote{r.entry, r.worker})
	if err != nil {
		return "", err
	}
	return path, replaceFile(path, text)
}

// endOldTrials releases, in the background, the workers of an earlier daemon's
// trials. Each gets one try, since a site that was never added may never answer.
func (d *Daemon) endOldTrials() {
	notes, _ := os.ReadDir(d.trialNotes()) // there is no folder before the first trial
	for _, note := range notes {
		go func() {
			path := filepath.Join(d.trialNotes(), note.Name())
			if err := errors.Join(d.endOldTrial(path), os.Remove(path)); err != nil {
				d.config.Log.Warn("a test task's worker may be left", "worker", note.Name(), "error", err)
			}
		}()
	}
}

func (d *Daemon) endOldTrial(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var note trialNote
	if err := json.Unmarshal(text, &note); err != nil {
		return err
	}
	s, err := d.openSite(note.Site)
	if err != nil {
		return err
	}
	return trialRun{s, note.Worker}.release(context.Background())
}

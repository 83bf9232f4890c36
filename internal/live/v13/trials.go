package v13

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/duly-scheduler/duly/internal/live/durable"
)

// convertTrialNotes rewrites the notes by which a daemon finds the worker of a
// site check that was cut short. It is harmless to repeat, since the store's
// transaction cannot take it back.
func convertTrialNotes(folder string) error {
	notes, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, note := range notes {
		err = errors.Join(err, convertTrialNote(filepath.Join(folder, note.Name())))
	}
	return err
}

func convertTrialNote(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var note struct {
		Site   site
		Worker int64
	}
	if json.Unmarshal(text, &note) != nil || note.Site.Given == nil {
		return nil // It is converted already, or half written and so of no use to the daemon either.
	}
	converted, err := json.Marshal(object{"site": note.Site.keys(), "worker": note.Worker})
	if err != nil {
		return err
	}
	return durable.Replace(path, converted)
}

package files

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Receipt is a Delivery in a form that can be stored, so that another process can finish landing it.
type Receipt struct {
	Boot string `json:"boot"`
	// Synced says that the drafts were on disk before the receipt was, so that it holds after a power cut.
	Synced  bool            `json:"synced"`
	Parcels []ReceiptParcel `json:"parcels"`
	Guard   Guard           `json:"guard"`
	// Files are those of the delivery, and those that the task's earlier attempts brought home.
	Files []FileID `json:"files"`
}

// ReceiptParcel is one declared output of a Receipt. Its paths are bytes, since they need not be text.
type ReceiptParcel struct {
	Path       []byte         `json:"path"`
	Place      []byte         `json:"place"`
	Draft      []byte         `json:"draft"`
	Given      []changedInput `json:"given"`
	Undeclared bool           `json:"undeclared"`
	ClockAhead time.Duration  `json:"clock_ahead_ns"`
}

// changedInput is an output that was an input too.
type changedInput struct {
	Path     []byte  `json:"path"`
	Version  Version `json:"version"`  // at home, when it was sent
	Appended int64   `json:"appended"` // as in Entry
}

// Receipt describes the delivery.
func (d Delivery) Receipt() Receipt {
	r := Receipt{Synced: true, Guard: d.Guard}
	_, r.Boot = thisBoot()
	r.Files = append(r.Files, d.Guard.Own...)
	for _, p := range d.parcels {
		stored := ReceiptParcel{Path: []byte(p.path), Place: []byte(p.place), Draft: []byte(p.draft), ClockAhead: p.clockAhead, Undeclared: p.undeclared}
		stored.Given = slices.Collect(maps.Values(p.given))
		r.Parcels, r.Files = append(r.Parcels, stored), append(r.Files, p.ids...)
	}
	return r
}

// Rest returns what has yet to land, taking a draft that is gone for one that has.
// If that cannot be trusted, as when its file system is not mounted, ok is false.
func (r Receipt) Rest() (rest Delivery, ok bool) {
	rest.Guard = r.Guard
	for _, stored := range r.Parcels {
		p := &parcel{path: string(stored.Path), place: string(stored.Place), draft: string(stored.Draft), clockAhead: stored.ClockAhead, undeclared: stored.Undeclared, given: map[string]changedInput{}}
		for _, input := range stored.Given {
			p.given[string(input.Path)] = input
		}
		if _, err := os.Lstat(filepath.Join(p.draft, content)); !errors.Is(err, fs.ErrNotExist) {
			rest.parcels = append(rest.parcels, p)
		} else if _, err := os.Stat(filepath.Dir(p.place)); err != nil {
			return Delivery{}, false
		}
	}
	_, boot := thisBoot()
	return rest, r.Synced || boot == r.Boot
}

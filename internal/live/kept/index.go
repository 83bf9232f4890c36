// Package kept is the daemon's record of the files that attempts have left at
// their sites, because those did not come home. It answers without asking a
// site, and decides what must go when a site keeps too much.
package kept

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// What one site keeps at most. Both stay well within a common home quota on a cluster.
const (
	MaxBytes model.Bytes = 10 << 30
	MaxFiles             = 100_000 // folders count too
)

// Folder is what one attempt has left.
type Folder struct {
	Attempt model.AttemptID `json:"attempt"`
	Job     model.JobID     `json:"job"` // 0 if the attempt had been given up before its folder was found
	Site    model.SiteName  `json:"site"`
	Worker  model.WorkerID  `json:"worker"`
	Since   time.Time       `json:"since"`
	Usage   files.Usage     `json:"usage"`
	// Undeclared says that the attempt's outputs came home, and these are its other files.
	Undeclared bool `json:"undeclared,omitempty"`
	// Archived says that the files lie in the index's own folder, as their site could not keep them.
	Archived bool `json:"archived,omitempty"`
	// Trouble is why they could not be archived, and so are lost.
	Trouble string `json:"trouble,omitempty"`
}

// Until returns when the folder is removed at the latest.
func (f Folder) Until() time.Time { return f.Since.Add(files.KeptRetention) }

// Index keeps ATTEMPT.json for each Folder, and ATTEMPT.tar for one that is archived.
// It is safe for concurrent use.
type Index struct {
	dir string

	mu       sync.Mutex
	folders  map[model.AttemptID]Folder
	expected map[model.AttemptID]expectation
}

// expectation is an attempt that has ended, and whose files are still being looked at.
type expectation struct {
	job  model.JobID
	over chan struct{}
}

// Open reads the index in a folder, which is made on first use.
func Open(dir string) *Index {
	x := &Index{dir: dir, folders: map[model.AttemptID]Folder{}, expected: map[model.AttemptID]expectation{}}
	entries, _ := os.ReadDir(dir) // there is none until its first use
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != recordSuffix {
			continue
		}
		// A record that a power cut has spoiled is passed over, and its site removes the folder in time.
		var folder Folder
		if text, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil && json.Unmarshal(text, &folder) == nil {
			x.folders[folder.Attempt] = folder
		}
	}
	return x
}

const (
	recordSuffix  = ".json"
	archiveSuffix = ".tar"
)

func (x *Index) path(attempt model.AttemptID, suffix string) string {
	return filepath.Join(x.dir, fmt.Sprint(attempt, suffix))
}

// Expect has Await wait for an attempt, until done is called.
func (x *Index) Expect(job model.JobID, attempt model.AttemptID) (done func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	over := make(chan struct{})
	x.expected[attempt] = expectation{job, over}
	return func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		delete(x.expected, attempt)
		close(over)
	}
}

// Await waits until it is known what the ended attempts of some jobs have left,
// and reports whether that was before ctx ended.
func (x *Index) Await(ctx context.Context, jobs map[model.JobID]bool) bool {
	x.mu.Lock()
	expected := slices.Collect(maps.Values(x.expected))
	x.mu.Unlock()
	for _, e := range expected {
		if !jobs[e.job] {
			continue
		}
		select {
		case <-e.over:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// Add records a folder.
func (x *Index) Add(folder Folder) error {
	text, err := json.Marshal(folder)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(x.path(folder.Attempt, recordSuffix), text, 0o600); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.folders[folder.Attempt] = folder
	return nil
}

// Get returns what an attempt has left, if anything.
func (x *Index) Get(attempt model.AttemptID) (Folder, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	folder, ok := x.folders[attempt]
	return folder, ok
}

// Select returns the folders that pick accepts, oldest first.
func (x *Index) Select(pick func(Folder) bool) (picked []Folder) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, folder := range x.folders {
		if pick(folder) {
			picked = append(picked, folder)
		}
	}
	slices.SortFunc(picked, byAge)
	return picked
}

func byAge(a, b Folder) int {
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Attempt, b.Attempt))
}

// Remove forgets the folders of some attempts, and deletes their archives.
func (x *Index) Remove(attempts []model.AttemptID) (err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, attempt := range attempts {
		delete(x.folders, attempt)
		err = errors.Join(err, os.RemoveAll(x.path(attempt, archiveSuffix)), os.RemoveAll(x.path(attempt, recordSuffix)))
	}
	return err
}

// Expire removes what has been kept for long enough. The sites do the same by themselves.
func (x *Index) Expire() error {
	var old []model.AttemptID
	for _, folder := range x.Select(func(f Folder) bool { return time.Now().After(f.Until()) }) {
		old = append(old, folder.Attempt)
	}
	return x.Remove(old)
}

// Excess returns the attempts whose folders must go for a site to be within its limits.
// Undeclared files of successes go first, and then the oldest. The newest folder
// of an attempt that did not succeed stays, however large it is.
func (x *Index) Excess(site model.SiteName) (excess []model.AttemptID) {
	held := x.total(site)
	if held.fits() {
		return nil
	}
	undeclared := x.Select(func(f Folder) bool { return f.Site == site && f.Trouble == "" && f.Undeclared })
	others := x.Select(func(f Folder) bool { return f.Site == site && f.Trouble == "" && !f.Undeclared })
	for _, folder := range slices.Concat(undeclared, others[:max(len(others)-1, 0)]) {
		if held.fits() {
			break
		}
		held.add(folder.Usage, -1)
		excess = append(excess, folder.Attempt)
	}
	return excess
}

// total is what counts against a site's limits.
type total struct {
	bytes model.Bytes
	files int
}

func (t *total) add(usage files.Usage, times int) {
	t.bytes += usage.Bytes * model.Bytes(times)
	t.files += (usage.Files + usage.Folders) * times
}

func (t total) fits() bool { return t.bytes <= MaxBytes && t.files <= MaxFiles }

func (x *Index) total(site model.SiteName) (held total) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, folder := range x.folders {
		if folder.Site == site && folder.Trouble == "" {
			held.add(folder.Usage, 1)
		}
	}
	return held
}

package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/duly-scheduler/duly/internal/live/durable"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// maxOutdatedReports is how many outdated reports a journal may hold before it is
// rewritten. More would mean fewer rewrites, but more to read for a daemon that returns.
const maxOutdatedReports = 4096

// Journal is the runner's record of what happened, one JSON line a report. It
// is synced only for reports that ask for that: after a power cut, any other
// task that had just finished may run again.
type Journal struct {
	dir         Dir
	file        *os.File
	waker       waker
	shared      bool
	pending     bytes.Buffer
	lines       int
	unsynced    bool // It holds a report that must be synced and has not been.
	namesSynced bool // The directory entries of the journal and its folder are on disk.

	// These are the reports that a rewritten journal must keep.
	open      map[model.AttemptID]Report   // the start or end of each uncollected attempt
	saves     map[model.AttemptID][]Report // its last Saved and its last Missed, in order
	roundTrip Report
}

// OpenJournal opens the empty journal of a new spool for writing.
func (d Dir) OpenJournal() (*Journal, error) {
	file, err := os.OpenFile(d.journal(), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	waker, err := d.openWaker(d.journal())
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{
		dir: d, file: file, waker: waker, shared: d.shared(),
		open: map[model.AttemptID]Report{}, saves: map[model.AttemptID][]Report{},
	}, nil
}

// Close closes the journal without flushing it.
func (j *Journal) Close() error { return errors.Join(j.file.Close(), j.waker.close()) }

// Add queues a report for Flush. Its numbers must be finite.
func (j *Journal) Add(report Report) {
	switch report.Kind {
	case Started, Ended:
		j.open[report.Attempt] = report
	case Saved, Missed:
		others := slices.DeleteFunc(j.saves[report.Attempt], func(r Report) bool { return r.Kind == report.Kind })
		j.saves[report.Attempt] = append(others, report)
	case RoundTrip:
		j.roundTrip = report
	case Progressed, Sampled, Heartbeat:
	}
	encode(&j.pending, report)
	j.lines++
	j.unsynced = j.unsynced || report.Synced
}

func encode(to *bytes.Buffer, report Report) {
	_ = json.NewEncoder(to).Encode(report) // fails only on a number that is not finite
}

// Holds reports whether an attempt has started or ended, and is not collected.
func (j *Journal) Holds(attempt model.AttemptID) bool {
	_, ok := j.open[attempt]
	return ok
}

// Collect drops an attempt that has ended, with its logs, and returns when it
// ended. For any other attempt it does nothing, and returns Never.
func (j *Journal) Collect(attempt model.AttemptID) (end model.Time, err error) {
	report := j.open[attempt]
	if report.Kind != Ended {
		return model.Never, nil
	}
	delete(j.open, attempt)
	delete(j.saves, attempt)
	for _, stream := range report.Logs {
		err = errors.Join(err, j.dir.Log(attempt, stream).Remove())
	}
	return report.End, err
}

// Behind reports whether there is something to flush.
func (j *Journal) Behind() bool { return j.pending.Len() > 0 || j.unsynced }

// Flush writes what has been added. What it cannot write, it keeps for the next time.
func (j *Journal) Flush() error {
	if !j.Behind() {
		return nil
	}
	defer j.waker.wake()
	if _, err := j.pending.WriteTo(j.file); err != nil {
		return err
	}
	if j.lines > maxOutdatedReports+4*len(j.open) {
		if err := j.rewrite(); err != nil {
			return err
		}
	}
	if j.unsynced {
		return j.sync()
	}
	if j.shared {
		return flushToServer(j.file)
	}
	return nil
}

// sync puts the journal on disk, and the first time also the names that lead to it.
func (j *Journal) sync() error {
	err := j.file.Sync()
	if !j.namesSynced {
		err = errors.Join(err, durable.SyncFolder(string(j.dir)), durable.SyncFolder(filepath.Dir(string(j.dir))))
	}
	j.unsynced = err != nil
	j.namesSynced = err == nil
	return err
}

// rewrite puts a journal with only what still matters in the old one's place.
func (j *Journal) rewrite() error {
	var kept bytes.Buffer
	if j.roundTrip.Kind != "" {
		encode(&kept, j.roundTrip)
	}
	for _, attempt := range slices.Sorted(maps.Keys(j.open)) {
		open, saves := []Report{j.open[attempt]}, j.saves[attempt]
		reports := slices.Concat(open, saves)
		if open[0].Kind == Ended {
			reports = slices.Concat(saves, open)
		}
		for _, report := range reports {
			encode(&kept, report)
		}
		j.unsynced = j.unsynced || j.open[attempt].Synced
	}
	j.lines = len(j.open)
	file, err := os.OpenFile(j.dir.journal()+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = kept.WriteTo(file)
	if err == nil && j.unsynced {
		err = file.Sync() // Otherwise a power cut could leave an empty file in the old one's place.
	}
	if err == nil {
		err = os.Rename(file.Name(), j.dir.journal())
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	old := j.file
	j.file = file
	j.namesSynced = false
	return old.Close()
}

// LastReport returns when the runner last wrote to the journal.
func (d Dir) LastReport() (model.Time, error) {
	info, err := os.Stat(d.journal())
	if err != nil {
		return 0, err
	}
	return model.Time(info.ModTime().UnixMilli()), nil
}

// journalReader reads a journal as it grows, and from the top when it is rewritten.
type journalReader struct {
	waker  waker
	shared bool
	file   *os.File
	info   fs.FileInfo
	offset int64
}

func (d Dir) openJournalReader() (*journalReader, error) {
	path := d.journal()
	waker, err := d.openWaker(path)
	if err != nil {
		return nil, err
	}
	f := &journalReader{waker: waker, shared: d.shared()}
	if err := f.open(path); err != nil {
		return nil, errors.Join(err, waker.close())
	}
	return f, nil
}

func (f *journalReader) open(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	if !os.SameFile(info, f.info) {
		f.offset = 0
	}
	f.file, f.info = file, info
	return nil
}

// next returns the reports that were completely written since the last call.
// It skips what a power cut has garbled, which makes those attempts lost.
func (f *journalReader) next() ([]Report, error) {
	// A journal that someone has deleted is still read through its open file.
	// What another host has written shows only in a file that is opened anew.
	if f.shared {
		Refresh(filepath.Dir(f.file.Name()))
	}
	if now, err := os.Stat(f.file.Name()); err == nil && (f.shared || !os.SameFile(now, f.info)) {
		old := f.file
		if err := f.open(old.Name()); err != nil {
			return nil, err
		}
		defer old.Close()
	}
	lines, err := readFrom(f.file, f.offset)
	if err != nil {
		return nil, err
	}
	if f.shared && len(lines) > 0 {
		f.waker.wake()
		lines, _, _ = bytes.Cut(lines, []byte{0}) // a page that is still on its way reads as zeros
	}
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	f.offset += int64(len(lines))
	var reports []Report
	for line := range bytes.Lines(lines) {
		var report Report
		if json.Unmarshal(line, &report) == nil {
			reports = append(reports, report)
		}
	}
	return reports, nil
}

func (f *journalReader) close() error { return errors.Join(f.file.Close(), f.waker.close()) }

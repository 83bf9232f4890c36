package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Copy writes the store at one absolute path, as of its last commit, to a new file
// at another, which is on disk when it returns. A daemon may go on committing meanwhile.
func Copy(ctx context.Context, from, to string) (err error) {
	options := url.Values{"mode": {"ro"}, "_pragma": {"busy_timeout(10000)"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: from, RawQuery: options.Encode()}).String())
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := one(ctx, db, scanLastIDs, selectLastIDs); err != nil {
		return fmt.Errorf("%s is not a store of duly's, or is damaged: %w", from, err)
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", to)
	if err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("copy %s: %w", from, err), os.Remove(to))
	}
	return nil
}

const selectLastIDs = "SELECT job, attempt, worker FROM last_ids"

// LastJob returns the highest id that a job was given.
func (s *Store) LastJob(ctx context.Context) (model.JobID, error) {
	last, err := one(ctx, s.db, scanLastIDs, selectLastIDs)
	return last.Job, err
}

// PrepareRestored readies a backup for use. No id up to the used ones is given out again.
// All tokens are removed, since any may have been revoked meanwhile.
func (s *Store) PrepareRestored(used LastIDs) error {
	w := s.writer
	return w.transact(func() {
		w.renewID()
		w.putLastIDs(used)
		w.exec("DELETE FROM tokens")
	})
}

func (w *writer) putLastIDs(last LastIDs) {
	w.exec("UPDATE last_ids SET job = max(job, ?), attempt = max(attempt, ?), worker = max(worker, ?)", last.Job, last.Attempt, last.Worker)
}

// UsedByNow returns a bound on the ids of workers and attempts that any store
// has given out so far. It is the time in microseconds, which grows faster than they do.
//
// A worker's id names its spool, and so ties each result there to one store. Every
// daemon numbers its new workers from this bound. So no store finds under one of its ids
// the spool of another store, or one that it made itself before it was put back from a copy.
func UsedByNow() LastIDs {
	now := time.Now().UnixMicro()
	return LastIDs{Attempt: model.AttemptID(now), Worker: model.WorkerID(now)}
}

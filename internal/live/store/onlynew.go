package store

import (
	"context"

	"github.com/duly-scheduler/duly/internal/spec"
)

// DoneTask is a task of a named sweep that is done.
type DoneTask struct {
	Name string
	spec.Fingerprint
}

func (w *writer) putDoneTask(t DoneTask) {
	w.exec("INSERT INTO done_tasks VALUES (?, ?) ON CONFLICT DO NOTHING", t.Name, t.Fingerprint[:])
}

// DoneUnder returns every task that was ever done under a name.
func (s *Store) DoneUnder(ctx context.Context, name string) ([]spec.Fingerprint, error) {
	scan := func(row scanner) (f spec.Fingerprint, err error) {
		stored, err := scanValue[[]byte](row)
		copy(f[:], stored)
		return f, err
	}
	return all(ctx, s.db, scan, "SELECT fingerprint FROM done_tasks WHERE name = ?", name)
}

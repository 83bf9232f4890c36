package store

import "context"

// ID tells a store from any other, in which the same job ids mean other jobs.
type ID string

// ID returns the store's own. It is random, and a restored backup gets a new one.
func (s *Store) ID(ctx context.Context) (ID, error) {
	return one(ctx, s.db, scanValue[ID], "SELECT name FROM identity")
}

func (w *writer) renewID() { w.exec("UPDATE identity SET name = lower(hex(randomblob(8)))") }

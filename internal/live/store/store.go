// Package store keeps jobs, attempts and what was learned in SQLite.
//
// One goroutine commits, and a commit is on disk when it returns. Any number
// may read meanwhile, and see whole commits only.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // registers the driver
)

// ErrNotFound says that there is no such row.
var ErrNotFound = errors.New("not in the store")

// Store is an open database.
type Store struct {
	db     *sql.DB
	writer *writer
}

// Open opens the store at the absolute path, creating or upgrading it as
// needed. The caller must be the only process that has it open for writing.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, "FULL") }

// OpenUnsynced is Open for simulations: its commits outlast the process, but not a power cut.
func OpenUnsynced(ctx context.Context, path string) (*Store, error) { return open(ctx, path, "OFF") }

func open(ctx context.Context, path, synchronous string) (_ *Store, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("open the store %s: %w", path, explain(err))
		}
	}()
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	pragmas := url.Values{"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(" + synchronous + ")"}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: pragmas.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1 + readers)
	db.SetMaxIdleConns(readers)
	if err := migrate(ctx, db, migrationFiles); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	writer, err := newWriter(ctx, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Store{db: db, writer: writer}, nil
}

// readers bounds the connections for reading. More would serve more clients at once, but each takes memory.
const readers = 8

// createPrivate makes an empty file for its owner alone, if there is none.
// SQLite gives the journal the same mode.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// Close closes the store.
func (s *Store) Close() error { return errors.Join(s.writer.close(), s.db.Close()) }

// scanner is a row of a result.
type scanner interface{ Scan(into ...any) error }

// one runs a query for a single row.
func one[T any](ctx context.Context, db *sql.DB, scan func(scanner) (T, error), query string, args ...any) (T, error) {
	value, err := scan(db.QueryRowContext(ctx, query, args...))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return value, explain(err)
}

// all runs a query for any number of rows.
func all[T any](ctx context.Context, db *sql.DB, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, explain(rows.Err())
}

// scanValue reads a row of one column.
func scanValue[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// scanJSON reads a row of one column that holds JSON.
func scanJSON[T any](row scanner) (value T, err error) {
	err = row.Scan(asJSON(&value))
	return value, err
}

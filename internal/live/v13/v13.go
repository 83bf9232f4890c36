// Package v13 converts what duly wrote at store format 13, when Go's field
// names were the keys. Its types are frozen copies of that release's: never
// rename or retype a field here. It writes the later forms as plain JSON
// objects, so that no change to a living type can alter a conversion.
package v13

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"unicode/utf8"
)

// ConvertStore rewrites the sites, the series' templates and the trial notes that lie beside the store.
func ConvertStore(ctx context.Context, tx *sql.Tx) error {
	sites, err := readRows(ctx, tx, "SELECT name, entry FROM sites")
	if err != nil {
		return err
	}
	for name, entry := range sites {
		if err := convertSite(ctx, tx, name, entry); err != nil {
			return fmt.Errorf("site %s: %w", name, err)
		}
	}
	templates, err := readRows(ctx, tx, "SELECT series, template FROM series_templates")
	if err != nil {
		return err
	}
	for id, template := range templates {
		if err := convertSeries(ctx, tx, id, template); err != nil {
			return fmt.Errorf("series %s: %w", id, err)
		}
	}
	var path string
	if err := tx.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path); err != nil {
		return err
	}
	return convertTrialNotes(filepath.Join(filepath.Dir(path), "trials"))
}

// readRows runs a query for two columns, and returns the second by the first.
func readRows(ctx context.Context, tx *sql.Tx, query string) (map[string][]byte, error) {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := map[string][]byte{}
	for rows.Next() {
		var key string
		var value []byte
		if err := rows.Scan(&key, &value); err != nil {
			return nil, err
		}
		values[key] = value
	}
	return values, rows.Err()
}

// object is a JSON object that leaves out its zero values.
type object map[string]any

func (o object) MarshalJSON() ([]byte, error) {
	given := map[string]any{}
	for key, value := range o {
		if !reflect.ValueOf(value).IsZero() {
			given[key] = value
		}
	}
	return json.Marshal(given)
}

// exact is text that is written as {"base64": "…"} unless it is UTF-8.
type exact string

func (e exact) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(e)) {
		return json.Marshal(string(e))
	}
	return json.Marshal(object{"base64": []byte(e)})
}

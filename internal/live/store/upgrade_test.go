package store

import (
	"bytes"
	"database/sql"
	"encoding/gob"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"

	v13 "github.com/duly-scheduler/duly/internal/live/v13"
)

// storeOfFormat13 returns a database that has had only the first release's migrations.
func storeOfFormat13(t *testing.T) (db *sql.DB, path string) {
	scripts, err := fs.Glob(migrationFiles, "migrations/*.sql")
	check(t, err)
	released := fstest.MapFS{}
	for _, name := range scripts[:13] {
		script, err := migrationFiles.ReadFile(name)
		check(t, err)
		released[name] = &fstest.MapFile{Data: script}
	}
	path = filepath.Join(t.TempDir(), "duly.db")
	db, err = sql.Open("sqlite", path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, migrate(t.Context(), db, released))
	return db, path
}

// The first release named a series' token only in its template, and paused nothing when that was revoked.
func TestTheUpgradeTellsASeriesTokenFromALaterOneOfItsName(t *testing.T) {
	db, path := storeOfFormat13(t)
	_, err := db.Exec(`
		INSERT INTO tokens VALUES ('kept', 'admin', x'01', 5), ('replaced', 'admin', x'02', 15);
		INSERT INTO series SELECT value, '', x'', '{}', '{"through":7}' FROM json_each('[1, 2, 3]');
		INSERT INTO submissions (job, name, key, command, dir, submitted, verdict) SELECT id, '', '', x'', x'', 10, '{}' FROM series`)
	check(t, err)
	tokens := []string{"", "kept", "replaced"}
	for i, token := range tokens {
		var template bytes.Buffer
		check(t, gob.NewEncoder(&template).Encode(v13.Submission{Token: token}))
		_, err := db.Exec("INSERT INTO series_templates VALUES (?, ?)", i+1, template.Bytes())
		check(t, err)
	}

	series, err := mustOpen(t, path).AllSeries(t.Context())
	check(t, err)
	for i, token := range tokens {
		equal(t, series[i].SeriesProgress, SeriesProgress{Through: 7, Token: token, Revoked: token == "replaced"})
	}
}

func TestAnUpgradeThatFailsChangesNothing(t *testing.T) {
	db, path := storeOfFormat13(t)
	const entry = `{"Name":"lab","Kind":"ssh"}`
	_, err := db.Exec("INSERT INTO sites VALUES ('lab', ?); INSERT INTO series_templates VALUES (1, x'00')", entry)
	check(t, err)
	if _, err := Open(t.Context(), path); err == nil {
		t.Fatal("a damaged template was converted")
	}
	stored, err := one(t.Context(), db, scanValue[string], "SELECT entry FROM sites, pragma_user_version WHERE user_version = 13")
	check(t, err)
	equal(t, stored, entry)
}

package store

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/gavel-eval/gavel/eval"
)

var updateEmpty = flag.Bool("update-empty", false, "write empty.sqlite anew")

// layoutOf describes a SQLite file without migrating it.
func layoutOf(t *testing.T, content []byte) (layout string) {
	path := filepath.Join(t.TempDir(), "layout.db")
	check(os.WriteFile(path, content, 0o666))
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	check(db.QueryRow(`SELECT (SELECT MAX(version_id) FROM goose_db_version) || ' ' ||
		(SELECT * FROM pragma_page_size) || ' ' || group_concat(sql, ';') FROM sqlite_schema`).Scan(&layout))
	return layout
}

func TestTheEmptyStoreHasEveryMigration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gavel.db")
	check(os.WriteFile(path, nil, 0o666)) // a file that is there is migrated, and not replaced
	check(must(Open(t.Context(), path)).Close())
	migrated := must(os.ReadFile(path))
	if *updateEmpty {
		check(os.WriteFile("empty.sqlite", migrated, 0o666))
	} else if layoutOf(t, emptyStore) != layoutOf(t, migrated) {
		t.Error("empty.sqlite is out of date; run go generate ./internal/store")
	}
}

func TestANewStoreTakesNothingFromTheLogOfADeletedOne(t *testing.T) {
	killed, path := filepath.Join(t.TempDir(), "gavel.db"), filepath.Join(t.TempDir(), "gavel.db")
	check(open(t, killed).Traffic("shop").SaveGrading("g", header("shop", eval.Traffic, 0)))
	check(os.WriteFile(path+"-wal", must(os.ReadFile(killed+"-wal")), 0o666))
	same(t, "gradings", count(t, open(t, path), "gradings"), 0)
}

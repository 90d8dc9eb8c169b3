package store

import (
	_ "embed" // for emptyStore
	"errors"
	"io/fs"
	"os"

	"github.com/gavel-eval/gavel/internal/atomicfile"
)

//go:generate go test -run TestTheEmptyStoreHasEveryMigration -update-empty

// emptyStore is a SQLite store that has been migrated, and holds nothing. Copying it is much quicker than migrating,
// and CI makes a new store for every run.
//
//go:embed empty.sqlite
var emptyStore []byte

// createSQLite puts an empty store at path, unless something is there. The caller holds the store's lock.
func createSQLite(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// SQLite would apply the log of a store that was deleted to the new one.
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return atomicfile.WriteBytes(path, emptyStore)
}

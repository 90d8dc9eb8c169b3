package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	"github.com/rogpeppe/go-internal/lockedfile"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const defaultFolder = ".gavel"

// Beside returns the path of the default store for a suite in dir.
func Beside(dir string) string { return filepath.Join(dir, defaultFolder, "gavel.db") }

// Missing reports whether nothing has been stored at location yet, so that a command which only
// reads need not create a store.
func Missing(location string) bool {
	if IsAddress(location) {
		return false
	}
	_, err := os.Stat(location)
	return errors.Is(err, fs.ErrNotExist)
}

func openSQLite(ctx context.Context, path string) (*sql.DB, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// SQLite's own locks do not queue for the switch to WAL, nor for the first migration.
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if filepath.Base(dir) == defaultFolder && Missing(path) {
		if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o666); err != nil {
			return nil, err
		}
	}
	if err := createSQLite(path); err != nil {
		return nil, err
	}
	// With WAL and NORMAL, a commit survives a killed process, and costs no flush to disk.
	settings := url.Values{
		"_pragma": {"busy_timeout(60000)", "journal_mode(WAL)", "synchronous(NORMAL)", "wal_autocheckpoint(8000)"},
		"_txlock": {"immediate"},
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+settings.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	if err := migrate(ctx, db, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (s *Store) prepare(query string) (*sql.Stmt, error) {
	prepared, ok := s.prepared.Load(query)
	if !ok {
		fresh, err := s.db.Prepare(query)
		if err != nil {
			return nil, err
		}
		prepared, _ = s.prepared.LoadOrStore(query, fresh)
	}
	return prepared.(*sql.Stmt), nil
}

func (s *Store) transaction(statements []statement) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	bound := map[string]*sql.Stmt{}
	for _, q := range statements {
		if bound[q.query] == nil {
			prepared, err := s.prepare(q.query)
			if err != nil {
				return err
			}
			bound[q.query] = tx.Stmt(prepared)
		}
		if _, err := bound[q.query].Exec(q.args...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func sqliteFix(err error) string {
	const elsewhere = ", or name another store with --db"
	const damaged = "; it is damaged: move it aside to start a new one" + elsewhere
	if errors.As(err, new(*json.SyntaxError)) {
		return damaged
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case codes.SQLITE_FULL, codes.SQLITE_IOERR:
			return "; free some disk space" + elsewhere
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
			return damaged
		case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN:
			return "; make its folder writable" + elsewhere
		}
	}
	if errors.Is(err, syscall.ENOSPC) {
		return "; free some disk space" + elsewhere
	}
	if errors.As(err, new(*fs.PathError)) {
		return "; make its folder writable" + elsewhere
	}
	return ""
}

// Package store keeps runs and cached verdicts in SQLite or PostgreSQL. Its SQL is the subset that
// they share, but for what only workers need.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
	"golang.org/x/sync/semaphore"

	"github.com/gavel-eval/gavel/internal/problem"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is an open database. It is safe for concurrent use, also by several processes.
type Store struct {
	db *sql.DB
	// pool is what db draws on in PostgreSQL, and nil in SQLite.
	pool   *pgxpool.Pool
	name   string
	writer *writer
	// prepared holds, by their text, SQLite's parsed statements.
	prepared sync.Map
	// keeping counts the files on their way in.
	keeping  *semaphore.Weighted
	lastPlan lastPlan
}

// maxConnections bounds those of one process.
const maxConnections = 8

// Open opens the store at a path or a PostgreSQL URL, and creates or migrates its tables as needed.
func Open(ctx context.Context, location string) (_ *Store, err error) {
	s := &Store{keeping: semaphore.NewWeighted(filesAtOnce)}
	if IsAddress(location) {
		if err := s.openPostgres(ctx, location); err != nil {
			return nil, err
		}
		return s, nil
	}
	s.name = location
	s.db, err = openSQLite(ctx, location)
	if err != nil {
		return nil, s.fault(err)
	}
	s.writer = newWriter(s.transaction, s.findVerdicts)
	return s, nil
}

// Name identifies the store in messages, and holds no password.
func (s *Store) Name() string { return s.name }

// Close waits for the writes under way and closes the database.
func (s *Store) Close() error {
	s.writer.close()
	return s.fault(s.disconnect())
}

func (s *Store) disconnect() error {
	if s.pool != nil {
		defer s.pool.Close()
	}
	return s.db.Close()
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, append(options, goose.WithGoMigrations(movingMigration()))...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return problem.Errorf(
			"it was written by a newer Gavel (schema %d; this one knows %d); upgrade Gavel, or name another store with --db",
			current,
			known,
		)
	}
	return err
}

// fault names the store in err and, where the cause is a common one, the fix.
func (s *Store) fault(err error) error {
	if err == nil {
		return nil
	}
	if s.pool != nil {
		return fmt.Errorf("store %s: %w", s.name, explainPostgres(err))
	}
	return fmt.Errorf("store %s: %w%s", s.name, err, sqliteFix(err))
}

// row reads one row into targets, and reports whether there was one.
func (s *Store) row(ctx context.Context, q statement, targets ...any) (bool, error) {
	return s.found(s.Persist(ctx, func() error { return s.db.QueryRowContext(ctx, q.query, q.args...).Scan(targets...) }))
}

// rows starts a query. Some run for every case, and SQLite takes as long to parse one as to run it.
func (s *Store) rows(ctx context.Context, q statement) (*sql.Rows, error) {
	if s.pool != nil {
		return s.db.QueryContext(ctx, q.query, q.args...)
	}
	prepared, err := s.prepare(q.query)
	if err != nil {
		return nil, err
	}
	// The driver watches a context that can be cancelled at every row, which doubles the cost of one.
	return prepared.QueryContext(context.WithoutCancel(ctx), q.args...)
}

// lookUp is row for the queries that run for every trial. It takes no context: one that can be
// cancelled would cost two goroutines a query, for a read of microseconds.
func (s *Store) lookUp(q statement, targets ...any) (bool, error) {
	if s.pool != nil { // its connections keep their own prepared statements
		return s.row(context.Background(), q, targets...)
	}
	prepared, err := s.prepare(q.query)
	if err == nil {
		err = prepared.QueryRow(q.args...).Scan(targets...)
	}
	return s.found(err)
}

func (s *Store) found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, s.fault(err)
}

// nextID never gives an id twice.
func (s *Store) nextID(ctx context.Context, counter string) (id int64, err error) {
	_, err = s.row(ctx, stmt(`UPDATE counters SET value = value + 1 WHERE name = $1 RETURNING value`, counter), &id)
	return id, err
}

// write commits the statements together. They may be run twice: see [Store.Persist].
func (s *Store) write(statements ...statement) error {
	if len(statements) == 0 {
		return nil
	}
	return s.fault(s.writer.await(request{statements: statements}))
}

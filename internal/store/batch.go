package store

import (
	"context"
	"database/sql"

	"github.com/gavel-eval/gavel/internal/problem"
)

// A batch is a transaction that prepares each statement once.
type batch struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
}

// atomically keeps all that fill writes, or none of it. It calls fill once at most.
func (s *Store) atomically(ctx context.Context, fill func(batch) error) error {
	var tx *sql.Tx
	err := s.Persist(ctx, func() (err error) {
		tx, err = s.db.BeginTx(ctx, nil)
		return err
	})
	if err != nil {
		return s.fault(err)
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit
	if err = fill(batch{tx, map[string]*sql.Stmt{}}); problem.Is(err) {
		return err
	}
	if err == nil {
		err = tx.Commit()
	}
	return s.fault(err)
}

func (b batch) prepare(query string) (_ *sql.Stmt, err error) {
	if b.prepared[query] == nil {
		b.prepared[query], err = b.tx.Prepare(query)
	}
	return b.prepared[query], err
}

func (b batch) exec(s statement) (rows int64, err error) {
	prepared, err := b.prepare(s.query)
	if err != nil {
		return 0, err
	}
	result, err := prepared.Exec(s.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (b batch) all(statements ...statement) error {
	for _, s := range statements {
		if _, err := b.exec(s); err != nil {
			return err
		}
	}
	return nil
}

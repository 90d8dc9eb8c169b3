package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"time"
)

// The spans of trials pass through the table of production's spans, under a name that no suite can have.
const relayed = "\trelay"

// PutSpans keeps the spans of trials, by inbox, for the processes that wait for them. It drops those that
// nobody came for.
func (s *Store) PutSpans(_ context.Context, spans map[string][]string) error {
	const keptFor = 10 * time.Minute
	now := time.Now()
	statements := []statement{
		stmt(`DELETE FROM spans WHERE suite = $1 AND came < $2`, relayed, now.Add(-keptFor).UnixMilli()),
	}
	for inbox, encoded := range spans {
		for _, span := range encoded {
			statements = append(statements, stmt(
				`INSERT INTO spans (suite, trace, span, came, root, step) VALUES ($1, $2, $3, $4, 0, $5)`,
				relayed, key(inbox), rand.Text(), now.UnixMilli(), span,
			))
		}
	}
	return s.write(statements...)
}

// TakeSpans removes and returns what [Store.PutSpans] has kept for an inbox.
func (s *Store) TakeSpans(ctx context.Context, inbox string) ([]string, error) {
	var deletions []statement
	spans, err := collect(query(ctx, s, func(rows *sql.Rows) (span string, err error) {
		var id string
		err = rows.Scan(&id, &span)
		deletions = append(
			deletions,
			stmt(`DELETE FROM spans WHERE suite = $1 AND trace = $2 AND span = $3`, relayed, inbox, id),
		)
		return span, err
	}, `SELECT span, step FROM spans WHERE suite = $1 AND trace = $2`, relayed, inbox))
	if err != nil || len(spans) == 0 {
		return nil, err
	}
	return spans, s.write(deletions...)
}

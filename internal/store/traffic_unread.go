package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
)

// mostUnread is how many traces in an unknown form a suite keeps. The oldest go first.
const mostUnread = 10_000

func (t *Traffic) unreadStatements(in Intake) (statements []statement) {
	for _, trace := range in.Reread {
		statements = append(statements, stmt(`DELETE FROM unread_traces WHERE suite = $1 AND trace = $2`, t.suite, trace.ID))
	}
	for _, trace := range in.Unread {
		steps := "[" + string(bytes.Join(trace.Steps, []byte(","))) + "]"
		statements = append(statements, stmt(
			`INSERT INTO unread_traces (suite, trace, came, paths, steps) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			t.suite, trace.ID, trace.last, in.Paths, steps))
	}
	if len(in.Unread) > 0 {
		statements = append(statements, stmt(`DELETE FROM unread_traces WHERE suite = $1 AND came < (
			SELECT came FROM unread_traces WHERE suite = $1 ORDER BY came DESC LIMIT 1 OFFSET $2)`, t.suite, mostUnread))
	}
	return statements
}

// Unread returns up to limit of the kept traces, the newest first. It leaves out those that the settings which paths
// names could not read.
func (t *Traffic) Unread(ctx context.Context, paths string, limit int) ([]Trace, error) {
	return collect(query(ctx, t.store, func(rows *sql.Rows) (trace Trace, err error) {
		var written []byte
		if err := rows.Scan(&trace.ID, &trace.last, &written); err != nil {
			return trace, err
		}
		var steps []json.RawMessage
		err = json.Unmarshal(written, &steps)
		for _, step := range steps {
			trace.Steps = append(trace.Steps, step)
		}
		return trace, err
	}, `SELECT trace, came, steps FROM unread_traces WHERE suite = $1 AND paths <> $2 ORDER BY came DESC LIMIT $3`,
		t.suite, paths, limit))
}

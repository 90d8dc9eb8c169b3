package store

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
)

// Revision returns a text that changes whenever the run's finished trials do, and never comes back. A write that only
// adds a trial changes their number, so the many workers of one run need not take turns at a counter.
func (r *Run) Revision(ctx context.Context) (string, error) {
	var revision, finished int64
	_, err := r.store.row(ctx, stmt(`SELECT COALESCE((SELECT revision FROM revisions WHERE run_id = $1), 0),
		(SELECT COUNT(*) FROM trials WHERE run_id = $1)`, r.header.ID), &revision, &finished)
	return fmt.Sprint(revision, " ", finished), err
}

// nextRevision must be committed with any statement that may replace or remove a finished trial.
func (r *Run) nextRevision() statement {
	return stmt(`INSERT INTO revisions (run_id, revision) VALUES ($1, 1)
		ON CONFLICT (run_id) DO UPDATE SET revision = revisions.revision + 1`, r.header.ID)
}

// A SummaryKey names a stored summary. A run keeps one with its holdout revealed, and one without.
type SummaryKey struct {
	Revealed bool
	// Basis stands for all that the summary was made from, the run's [Run.Revision] included.
	Basis string
}

// Summary yields, in order, the parts that were saved under key. Some may be missing, as after a kill. A part's
// bytes last until the next is yielded.
func (r *Run) Summary(ctx context.Context, key SummaryKey) iter.Seq2[[]byte, error] {
	var part sql.RawBytes
	scan := func(rows *sql.Rows) ([]byte, error) {
		err := rows.Scan(&part)
		return part, err
	}
	return query(ctx, r.store, scan,
		`SELECT data FROM summaries WHERE run_id = $1 AND revealed = $2 AND basis = $3 ORDER BY part`,
		r.header.ID, key.Revealed, key.Basis)
}

// SaveSummary replaces a summary part by part, so that it is never in memory whole. It saves nothing of a run that
// has been pruned.
func (r *Run) SaveSummary(key SummaryKey, parts iter.Seq2[[]byte, error]) error {
	const insert = `INSERT INTO summaries (run_id, revealed, part, basis, data) SELECT id, $2, $3, $4, $5 FROM runs
		WHERE id = $1 ON CONFLICT (run_id, revealed, part) DO UPDATE SET basis = excluded.basis, data = excluded.data`
	number := 0
	for part, err := range parts {
		if err == nil {
			err = r.store.write(stmt(insert, r.header.ID, key.Revealed, number, key.Basis, part))
		}
		if err != nil {
			return err
		}
		number++
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// partSize is the most cases in one row of a plan.
const partSize = 500

func insertPlan(h *eval.Header) (statements []statement, err error) {
	var text []byte
	for part := range slices.Chunk(h.Plan, partSize) {
		text, err = json.Append(text[:0], part, 0)
		if err != nil {
			return nil, err
		}
		statements = append(
			statements,
			stmt(`INSERT INTO plans (run_id, place, cases) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
				h.ID, len(statements)*partSize, string(text)),
		)
	}
	return statements, nil
}

func (s *Store) readPlan(ctx context.Context, h *eval.Header) error {
	var parts int
	if _, err := s.row(ctx, stmt(`SELECT COUNT(*) FROM plans WHERE run_id = $1`, h.ID), &parts); err != nil {
		return err
	}
	h.Plan = slices.Grow(h.Plan, parts*partSize)
	for part, err := range query(ctx, s, partScanner(), `SELECT cases FROM plans WHERE run_id = $1 ORDER BY place`, h.ID) {
		if err != nil {
			return err
		}
		from := len(h.Plan)
		for _, p := range part {
			p.Tags, p.Graders, p.Trials = orNil(p.Tags), orNil(p.Graders), orNil(p.Trials)
			h.Plan = append(h.Plan, p)
		}
		eval.Compact(h.Plan[from:]) // which also gives them lists of their own
	}
	return nil
}

// partScanner decodes each part into the memory of the one before, the cases' lists included.
func partScanner() func(*sql.Rows) ([]eval.Planned, error) {
	var text sql.RawBytes
	var part []eval.Planned
	return func(rows *sql.Rows) ([]eval.Planned, error) {
		for i, p := range part {
			part[i] = eval.Planned{Tags: p.Tags[:0], Graders: p.Graders[:0], Trials: p.Trials[:0]}
		}
		err := rows.Scan(&text)
		if err == nil {
			err = json.Unmarshal(text, &part)
		}
		return part, err
	}
}

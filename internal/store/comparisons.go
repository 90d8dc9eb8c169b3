package store

import (
	"context"
	"database/sql"
	"iter"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
)

// CreateComparison stores a new comparison, and sets its ID.
func (s *Store) CreateComparison(ctx context.Context, c *eval.Comparison) (err error) {
	c.ID, err = s.nextID(ctx, "comparison")
	if err != nil {
		return err
	}
	header, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.write(
		stmt(
			`INSERT INTO comparisons (id, suite, old_uid, new_uid, header) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			c.ID,
			c.Suite,
			c.Old.UID,
			c.New.UID,
			string(header),
		),
	)
}

// EndComparison records how a comparison ended.
func (s *Store) EndComparison(c *eval.Comparison) error {
	header, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return s.write(stmt(`UPDATE comparisons SET header = $1 WHERE id = $2`, string(header), c.ID))
}

// SavePair stores a pair whose case has this place in the new run's plan.
func (s *Store) SavePair(comparison int64, place int, p *eval.Pair) error {
	bare := *p
	bare.Texts = nil
	pair, err := json.Marshal(&bare)
	if err != nil {
		return err
	}
	texts, err := json.Marshal(p.Texts)
	if err != nil {
		return err
	}
	return s.write(
		stmt(
			`INSERT INTO pairs (comparison_id, place, trial, case_id, pair, texts) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			comparison,
			place,
			p.Number,
			key(p.CaseID),
			string(pair),
			string(texts),
		),
	)
}

// Comparisons returns a suite's comparisons, newest first, and of those of the same two runs only
// the newest. The suite "" stands for all.
func (s *Store) Comparisons(ctx context.Context, suite string, limit, offset int) ([]*eval.Comparison, error) {
	return s.comparisons(
		ctx,
		`WHERE id IN (SELECT MAX(id) FROM comparisons WHERE $1 IN ('', suite) GROUP BY suite, old_uid, new_uid)
		ORDER BY id DESC LIMIT $2 OFFSET $3`,
		suite,
		limit,
		offset,
	)
}

// Comparison returns the comparison with this id.
func (s *Store) Comparison(ctx context.Context, id int64) (*eval.Comparison, error) {
	found, err := s.comparisons(ctx, `WHERE id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, problem.Errorf("there is no comparison %d in %s", id, s.name)
	}
	return found[0], nil
}

func (s *Store) comparisons(ctx context.Context, clauses string, args ...any) ([]*eval.Comparison, error) {
	return collect(query(ctx, s, func(rows *sql.Rows) (*eval.Comparison, error) {
		var header []byte
		if err := rows.Scan(&header); err != nil {
			return nil, err
		}
		c := new(eval.Comparison)
		return c, json.Unmarshal(header, c)
	}, `SELECT header FROM comparisons `+clauses, args...))
}

// Pairs yields a comparison's pairs without their texts, case by case.
func (s *Store) Pairs(ctx context.Context, comparison int64) iter.Seq2[*eval.Pair, error] {
	return query(
		ctx,
		s,
		func(rows *sql.Rows) (*eval.Pair, error) {
			p, err := scanPair(rows)
			if err == nil {
				p.Texts = nil // any were read only to complete the digests
			}
			return p, err
		},
		`SELECT pair, CASE WHEN pair`+hasTextDigest+` THEN texts ELSE 'null' END
		FROM pairs WHERE comparison_id = $1 ORDER BY place, trial`,
		comparison,
	)
}

// PairsOf returns the pairs of one case, with their texts.
func (s *Store) PairsOf(ctx context.Context, comparison int64, id string) ([]*eval.Pair, error) {
	return collect(
		query(
			ctx,
			s,
			scanPair,
			`SELECT pair, texts FROM pairs WHERE comparison_id = $1 AND case_id = $2 ORDER BY trial`,
			comparison,
			key(id),
		),
	)
}

func scanPair(rows *sql.Rows) (*eval.Pair, error) {
	var pair, texts sql.RawBytes
	if err := rows.Scan(&pair, &texts); err != nil {
		return nil, err
	}
	p := new(eval.Pair)
	if err := json.Unmarshal(pair, p); err != nil {
		return nil, err
	}
	err := json.Unmarshal(texts, &p.Texts)
	p.CompleteDigests()
	return p, err
}

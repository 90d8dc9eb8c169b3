package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/gavel-eval/gavel/eval"
)

// movingMigration reads JSON, which the SQL that both databases share cannot. The files around its number make its new
// tables, and drop the old ones.
func movingMigration() *goose.Migration {
	const number = 11
	return goose.NewGoMigration(number, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		m := mover{ctx, batch{tx, map[string]*sql.Stmt{}}}
		if err := m.moveBatches(); err != nil {
			return err
		}
		return m.moveComparisons()
	}}, nil)
}

type mover struct {
	ctx context.Context
	batch
}

// texts returns the rows of a query of three texts. They are read whole, since a transaction runs one statement at a time.
func (m mover) texts(query string, args ...any) (all [][3]string, err error) {
	rows, err := m.tx.QueryContext(m.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row [3]string
		if err := rows.Scan(&row[0], &row[1], &row[2]); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// moveBatches gives a row to each batch of the lists that were kept among the results.
func (m mover) moveBatches() error {
	lists, err := m.texts(`SELECT suite, kind, result FROM results WHERE kind LIKE 'batches %'`)
	if err != nil {
		return err
	}
	var statements []statement
	for _, row := range lists {
		suite, endpoint := row[0], strings.TrimPrefix(row[1], "batches ")
		var batches []json.RawMessage
		if err := json.Unmarshal([]byte(row[2]), &batches); err != nil {
			return err
		}
		for _, whole := range batches {
			var b struct {
				Token   string    `json:"token"`
				Started time.Time `json:"started"`
			}
			if err := json.Unmarshal(whole, &b); err != nil {
				return err
			}
			statements = append(statements, stmt(insertBatch, suite, endpoint, b.Token, b.Started.UnixMilli(), string(whole)))
		}
	}
	return m.all(append(statements, stmt(`DELETE FROM results WHERE kind LIKE 'batches %'`))...)
}

func (m mover) moveComparisons() error {
	comparisons, err := m.texts(`SELECT header, '', '' FROM comparisons`)
	for _, row := range comparisons {
		var c eval.Comparison
		if err := json.Unmarshal([]byte(row[0]), &c); err != nil {
			return err
		}
		if err := m.moveComparison(&c); err != nil {
			return err
		}
	}
	return err
}

func (m mover) moveComparison(c *eval.Comparison) error {
	h := &eval.Header{
		Suite: c.Suite, Started: c.Started, Comparing: &c.Comparing, Replay: c.Replay,
		Sides: &eval.Sides{Old: c.Old, New: c.New, LeftOut: c.LeftOut},
	}
	if c.Finished || c.Stopped != "" {
		h.End = &eval.End{Seconds: c.Seconds, Stopped: c.Stopped}
	}
	h.Warnings = c.Warnings
	if err := m.eachPair(c.ID, func(p *eval.Pair) error {
		if n := len(h.Plan); n == 0 || h.Plan[n-1].ID != p.CaseID {
			h.Plan = append(h.Plan, *p.Planned())
		}
		last := &h.Plan[len(h.Plan)-1]
		last.Trials = append(last.Trials, p.Number)
		return nil
	}); err != nil {
		return err
	}
	statements, err := insertComparison(c.ID, h)
	run := &Run{header: h}
	ending, endErr := run.ending()
	if err := errors.Join(err, endErr); err != nil {
		return err
	}
	if err := m.all(append(statements, ending)...); err != nil {
		return err
	}
	return m.eachPair(c.ID, func(p *eval.Pair) error {
		t := p.Trial()
		key, err := run.keyOf(t)
		if err != nil {
			return err
		}
		record, brief, err := recordAndBrief(t)
		if err != nil {
			return err
		}
		return m.all(key.stmt(insertRecord, record), key.stmt(insertBrief+` DO NOTHING`, brief))
	})
}

// eachPair reads a comparison's pairs in order, a part at a time.
func (m mover) eachPair(comparison int64, use func(*eval.Pair) error) error {
	const partSize = 500
	var last int
	const ofComparison = ` FROM pairs WHERE comparison_id = $1`
	err := m.tx.QueryRowContext(m.ctx, `SELECT COALESCE(MAX(place), 0)`+ofComparison, comparison).Scan(&last)
	for from := 0; err == nil && from <= last; from += partSize {
		var rows [][3]string
		rows, err = m.texts(`SELECT pair, texts, ''`+ofComparison+` AND place >= $2 AND place < $3 ORDER BY place, trial`,
			comparison, from, from+partSize)
		for _, row := range rows {
			p := new(eval.Pair)
			if err := errors.Join(json.Unmarshal([]byte(row[0]), p), json.Unmarshal([]byte(row[1]), &p.Texts)); err != nil {
				return err
			}
			p.CompleteDigests()
			if err := use(p); err != nil {
				return err
			}
		}
	}
	return err
}

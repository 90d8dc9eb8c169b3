package store

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// This file is for PostgreSQL alone. Its times are the server's, so workers' clocks need not agree.

const serverTime = `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)`

// SaveWorker records that a worker is alive, with what it says of itself.
func (s *Store) SaveWorker(ctx context.Context, id string, worker any) error {
	text, err := json.Marshal(worker)
	if err != nil {
		return err
	}
	return s.exec(ctx, stmt(`INSERT INTO workers (id, seen, worker) VALUES ($1, `+serverTime+`, $2)
		ON CONFLICT (id) DO UPDATE SET seen = excluded.seen, worker = excluded.worker`, id, string(text)))
}

// RemoveWorker forgets a worker, and any that were killed over an hour ago.
func (s *Store) RemoveWorker(ctx context.Context, id string) error {
	return s.exec(
		ctx,
		stmt(`DELETE FROM workers WHERE id = $1 OR seen < `+serverTime+` - $2`, id, time.Hour.Microseconds()),
	)
}

// exec is apart from the writer, so that a sign of life waits for no batch, and ends with its context.
func (s *Store) exec(ctx context.Context, q statement) error {
	return s.fault(s.Persist(ctx, func() error {
		_, err := s.pool.Exec(ctx, q.query, q.args...)
		return err
	}))
}

// Workers returns those that gave a sign of life within silence. Just after a restart of the server,
// when none could, it returns all.
func Workers[T any](ctx context.Context, s *Store, silence time.Duration) ([]T, error) {
	return collect(query(ctx, s, decode[T], `SELECT worker FROM workers
		WHERE GREATEST(seen, EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000) > `+serverTime+` - $1 ORDER BY id`, silence.Microseconds()))
}

// A Pacer spaces the calls that all workers make to one endpoint.
type Pacer struct {
	store    *Store
	endpoint string
	gap      time.Duration
}

// Pacer returns the pacer of an endpoint that takes rpm calls a minute.
func (s *Store) Pacer(endpoint string, rpm int) *Pacer {
	return &Pacer{s, endpoint, time.Minute / time.Duration(rpm)}
}

// Reserve takes the next turn, and returns how far off it is.
func (p *Pacer) Reserve(ctx context.Context) (time.Duration, error) {
	var wait int64
	_, err := p.store.row(ctx, stmt(`INSERT INTO paces (endpoint, turn) VALUES ($1, `+serverTime+` + $2)
		ON CONFLICT (endpoint) DO UPDATE SET turn = GREATEST(paces.turn + $2, excluded.turn)
		RETURNING turn - $2 - `+serverTime, p.endpoint, p.gap.Microseconds()), &wait)
	return time.Duration(wait) * time.Microsecond, err
}

// Finished reports whether a trial has its outcome.
func (r *Run) Finished(place, number int) (bool, error) {
	return r.store.lookUp(
		stmt(`SELECT 1 FROM trials WHERE run_id = $1 AND place = $2 AND trial = $3`, r.header.ID, place, number),
		new(int),
	)
}

// BriefsAt is [Run.Briefs] for the cases at some places of the plan.
func (r *Run) BriefsAt(ctx context.Context, places []int) iter.Seq2[*eval.Trial, error] {
	return r.readBriefs(ctx, `AND place = ANY($2)`, places)
}

// Reopen makes trials, given by their places and numbers, unfinished again. They keep their answers
// and grades for [Run.Saved].
func (r *Run) Reopen(places, numbers []int) error {
	for some := range slices.Chunk(places, maxBatch) {
		if err := r.makeWhole(some); err != nil {
			return err
		}
	}
	const remove = `DELETE FROM trials WHERE run_id = $1
		AND (place, trial) IN (SELECT * FROM unnest(CAST($2 AS INTEGER[]), CAST($3 AS INTEGER[])))`
	return r.store.write(r.nextRevision(), stmt(remove, r.header.ID, places, numbers))
}

// makeWhole moves the gradings of the cases at some places into their records.
func (r *Run) makeWhole(places []int) error {
	const inTwoRows = selectFinished + ` AND grading IS NOT NULL AND place = ANY($2)`
	var statements []statement
	for t, err := range r.read(context.Background(), inTwoRows, places) {
		if err != nil {
			return err
		}
		key, _ := r.keyOf(t) // it was saved under one
		whole, err := key.writeWhole(t)
		if err != nil {
			return err
		}
		statements = append(statements, whole...)
	}
	return r.store.write(statements...)
}

// SaveFirst is [Run.Save] for a trial that two workers may be making: once it is finished, it stays as it is.
func (r *Run) SaveFirst(t *eval.Trial) error {
	const (
		ofTrial = ` WHERE run_id = $1 AND place = $2 AND trial = $3`
		// The subqueries cannot see what another worker commits while this statement waits for the row. The row's xmin
		// shows that, and the other's record then stays.
		unfinished = insertRecord + ` WHERE NOT EXISTS (SELECT 1 FROM trials` + ofTrial + `)
			AND transcripts.xmin = (SELECT xmin FROM transcripts` + ofTrial + `)`
		finished = `WITH won AS (` + insertBrief + ` DO NOTHING RETURNING run_id, place, trial)
			INSERT INTO transcripts (run_id, place, trial, record) SELECT run_id, place, trial, $5 FROM won` + replaceRecord
	)
	key, err := r.keyOf(t)
	if err != nil {
		return err
	}
	record, brief, err := recordAndBrief(t)
	if err != nil {
		return err
	}
	if t.Outcome == "" {
		return r.store.write(key.stmt(unfinished, record))
	}
	return r.store.write(key.stmt(finished, brief, record))
}

// Warn keeps a worker's warning about the run.
func (r *Run) Warn(warning string) error {
	return r.store.write(stmt(`INSERT INTO warnings (run_id, warning) VALUES ($1, $2)`, r.header.ID, warning))
}

// Warnings returns the workers' warnings, each once.
func (r *Run) Warnings(ctx context.Context) ([]string, error) {
	return collect(query(ctx, r.store, func(rows *sql.Rows) (warning string, err error) {
		err = rows.Scan(&warning)
		return warning, err
	}, `SELECT DISTINCT warning FROM warnings WHERE run_id = $1`, r.header.ID))
}

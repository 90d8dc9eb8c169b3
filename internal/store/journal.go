package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

const (
	// batchLife is how long any provider keeps a batch's results, and so how long the store does.
	batchLife = 29 * 24 * time.Hour
	// spentLife outlasts any command that was waiting for a result when another spent it.
	spentLife = 2 * 24 * time.Hour
)

// A Journal holds a suite's batches of model calls until they are collected, and their results until they are spent.
// Its methods are described by the interface of that name in package llm.
type Journal struct {
	store *Store
	suite string
	// opened is in Unix milliseconds. A result that is spent later still counts for this journal.
	opened int64
}

// Journal returns a suite's journal for one command.
func (s *Store) Journal(suite string) *Journal { return &Journal{s, suite, time.Now().UnixMilli()} }

const ofEndpoint = ` WHERE suite = $1 AND endpoint = $2`

func oldestBatch() int64 { return time.Now().Add(-batchLife).UnixMilli() }

// Lock waits until no other command is sending batches to the endpoint.
func (j *Journal) Lock(ctx context.Context, endpoint string) (unlock func(), err error) {
	return j.store.Lock(ctx, "batches-"+endpoint)
}

// Batches returns those that have not been collected, and have not expired.
func (j *Journal) Batches(ctx context.Context, endpoint string) ([]string, error) {
	return j.texts(ctx, `SELECT batch FROM batches`+ofEndpoint+` AND started >= $3 ORDER BY started`, endpoint)
}

// Keys returns those of the results that are not spent.
func (j *Journal) Keys(ctx context.Context, endpoint string) ([]string, error) {
	return j.texts(ctx, `SELECT item FROM batch_results`+ofEndpoint+` AND started >= $3 AND spent IS NULL`, endpoint)
}

func (j *Journal) texts(ctx context.Context, text, endpoint string) ([]string, error) {
	return collect(query(ctx, j.store, func(rows *sql.Rows) (value string, err error) {
		err = rows.Scan(&value)
		return value, err
	}, text, j.suite, endpoint, oldestBatch()))
}

const insertBatch = `INSERT INTO batches (suite, endpoint, token, started, batch) VALUES ($1, $2, $3, $4, $5)
	ON CONFLICT (suite, endpoint, token) DO UPDATE SET batch = excluded.batch`

// SaveBatch keeps a batch in place of any earlier state of it.
func (j *Journal) SaveBatch(endpoint, token string, started time.Time, batch string) error {
	return j.store.write(stmt(insertBatch, j.suite, endpoint, token, started.UnixMilli(), batch))
}

// RemoveBatch forgets a batch, and keeps its results.
func (j *Journal) RemoveBatch(endpoint, token string) error {
	return j.store.write(stmt(`DELETE FROM batches`+ofEndpoint+` AND token = $3`, j.suite, endpoint, token))
}

// SaveResults replaces only the results of older batches, since two commands may collect the same one.
func (j *Journal) SaveResults(endpoint string, started time.Time, results map[string]string) error {
	statements := make([]statement, 0, len(results))
	for _, item := range slices.Sorted(maps.Keys(results)) { // in one order, so that two commands cannot deadlock
		statements = append(statements, stmt(
			`INSERT INTO batch_results (suite, endpoint, item, started, used, result) VALUES ($1, $2, $3, $4, 0, $5)
			ON CONFLICT (suite, endpoint, item) DO UPDATE
			SET started = excluded.started, used = 0, spent = NULL, result = excluded.result
			WHERE batch_results.started < excluded.started`,
			j.suite, endpoint, item, started.UnixMilli(), results[item],
		))
	}
	return j.store.write(statements...)
}

// Result returns an item's result, unless it has expired or was spent before this command began.
func (j *Journal) Result(endpoint, item string) (result string, found bool, err error) {
	found, err = j.store.lookUp(stmt(
		`SELECT result FROM batch_results`+ofEndpoint+` AND item = $3 AND started >= $4 AND (spent IS NULL OR spent > $5)`,
		j.suite, endpoint, item, oldestBatch(), j.opened,
	), &result)
	return result, found, err
}

// Use notes that an item's result was handed out.
func (j *Journal) Use(endpoint, item string) error {
	return j.store.write(stmt(`UPDATE batch_results SET used = 1`+ofEndpoint+` AND item = $3`, j.suite, endpoint, item))
}

// Spend withholds from later commands the results of these items and, once no batch is left, all that were used.
func (j *Journal) Spend(endpoint string, items []string) error {
	const spend = `UPDATE batch_results SET spent = $3` + ofEndpoint + ` AND spent IS NULL AND `
	now, statements := time.Now().UnixMilli(), forgetBatches()
	for _, item := range slices.Sorted(slices.Values(items)) {
		statements = append(statements, stmt(spend+`item = $4`, j.suite, endpoint, now, item))
	}
	return j.store.write(append(statements,
		stmt(spend+`used = 1 AND NOT EXISTS (SELECT 1 FROM batches`+ofEndpoint+`)`, j.suite, endpoint, now))...)
}

// forgetBatches removes what has expired, in every suite.
func forgetBatches() []statement {
	return []statement{
		stmt(`DELETE FROM batches WHERE started < $1`, oldestBatch()),
		stmt(`DELETE FROM batch_results WHERE started < $1 OR spent < $2`,
			oldestBatch(), time.Now().Add(-spentLife).UnixMilli()),
	}
}

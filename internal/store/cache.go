package store

import (
	"context"
	"database/sql"
	"time"
)

// cacheLife is how long a verdict is reused.
const cacheLife = 7 * 24 * time.Hour

// A Cache holds the judge's verdicts.
type Cache struct {
	store *Store
	since time.Time
	// isOfTrials spares [Cache.SaveVerdict] the wait for its commit.
	isOfTrials bool
}

// Cache returns the verdicts of the last cacheLife that were made at or after since.
// Passing a run's start gives fresh verdicts, of which a resumed run still pays for none twice.
func (s *Store) Cache(since time.Time) *Cache { return &Cache{store: s, since: since} }

// OfTrials returns the cache for a caller that saves each verdict's trial next. It saves a verdict without waiting.
// The trial's own save waits for both, as does a look-up before any further call, and reports a store that fails.
func (c *Cache) OfTrials() *Cache { return &Cache{c.store, c.since, true} }

// Verdict returns the verdict saved under key.
func (c *Cache) Verdict(_ context.Context, key string) (value []byte, ok bool, err error) {
	wanted := &verdict{key: storable(key)}
	if err := c.store.writer.await(request{wanted: wanted}); err != nil {
		return nil, false, err
	}
	oldest := max(c.since.UnixMilli(), time.Now().Add(-cacheLife).UnixMilli())
	if wanted.created < oldest {
		return nil, false, nil
	}
	return wanted.value, true, nil
}

// SaveVerdict saves a verdict, which must be text, under key.
func (c *Cache) SaveVerdict(_ context.Context, key string, value []byte) error {
	insert := stmt(`INSERT INTO verdicts (request, created, verdict) VALUES ($1, $2, $3)
		ON CONFLICT (request) DO UPDATE SET created = excluded.created, verdict = excluded.verdict`,
		key, time.Now().UnixMilli(), string(value))
	if c.isOfTrials {
		return c.store.writer.send(request{statements: []statement{insert}})
	}
	return c.store.write(insert)
}

// A verdict is a row of the cache. created is 0 until it has been found.
type verdict struct {
	key     string
	created int64
	value   []byte
}

// findVerdicts fills in, with one query, those of the verdicts that the store has.
func (s *Store) findVerdicts(wanted []*verdict) (err error) {
	keys := make([]string, len(wanted))
	for i, v := range wanted {
		keys[i] = v.key
	}
	// The LIMIT makes PostgreSQL look up each key. With ANY, it can keep a plan that reads all of a table that was small.
	from, list := `unnest(CAST($1 AS TEXT[])) AS wanted,
		LATERAL (SELECT * FROM verdicts WHERE request = wanted LIMIT 1) AS verdict_of_key`, any(keys)
	if s.pool == nil {
		from = `json_each($1) CROSS JOIN verdicts ON request = value`
		if list, err = encode(keys); err != nil {
			return err
		}
	}
	scan := func(rows *sql.Rows) (v verdict, err error) {
		err = rows.Scan(&v.key, &v.created, &v.value)
		return v, err
	}
	found := map[string]verdict{}
	for v, err := range query(context.Background(), s, scan, `SELECT request, created, verdict FROM `+from, list) {
		if err != nil {
			return err
		}
		found[v.key] = v
	}
	for _, v := range wanted {
		*v = found[v.key]
	}
	return nil
}

func forgetVerdicts() statement {
	return stmt(`DELETE FROM verdicts WHERE created < $1`, time.Now().Add(-cacheLife).UnixMilli())
}

package store

import (
	"context"
	"time"
)

// cacheLife is how long a verdict is reused.
const cacheLife = 7 * 24 * time.Hour

// A Cache holds the judge's verdicts.
type Cache struct {
	store *Store
	since time.Time
}

// Cache returns the verdicts of the last cacheLife that were made at or after since.
// Passing a run's start gives fresh verdicts, of which a resumed run still pays for none twice.
func (s *Store) Cache(since time.Time) *Cache { return &Cache{s, since} }

// Verdict returns the verdict saved under key.
func (c *Cache) Verdict(_ context.Context, key string) (value []byte, ok bool, err error) {
	oldest := max(c.since.UnixMilli(), time.Now().Add(-cacheLife).UnixMilli())
	ok, err = c.store.lookUp(
		stmt(`SELECT verdict FROM verdicts WHERE request = $1 AND created >= $2`, key, oldest),
		&value,
	)
	return value, ok, err
}

// SaveVerdict saves a verdict, which must be text, under key.
func (c *Cache) SaveVerdict(_ context.Context, key string, value []byte) error {
	return c.store.write(stmt(`INSERT INTO verdicts (request, created, verdict) VALUES ($1, $2, $3)
		ON CONFLICT (request) DO UPDATE SET created = excluded.created, verdict = excluded.verdict`,
		key, time.Now().UnixMilli(), string(value)))
}

func forgetVerdicts() statement {
	return stmt(`DELETE FROM verdicts WHERE created < $1`, time.Now().Add(-cacheLife).UnixMilli())
}

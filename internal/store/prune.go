package store

import (
	"context"
	"database/sql"
	"time"
)

// A Pruning says what is old.
type Pruning struct {
	// Suite, unless it is empty, is the only one to prune.
	Suite  string
	Before time.Time
	// Keep is the number of each suite's newest runs that stay, however old they are. The runs of an
	// experiment start together, and count as one.
	Keep int
	// DryRun only counts.
	DryRun bool
}

// Pruned counts what a pruning removes.
type Pruned struct {
	Runs        int `json:"runs"`
	Comparisons int `json:"comparisons"`
	Traffic     int `json:"traffic"`
}

// Prune removes old runs, comparisons, results and traffic, their files, and expired verdicts. Each run goes
// whole and by itself, so that no other writer waits long. A run with no end gets a day more, since it may
// be going on elsewhere.
func (s *Store) Prune(ctx context.Context, p Pruning) (n Pruned, err error) {
	const ofSuite = ` WHERE $1 IN ('', suite) AND `
	before, day := p.Before.UnixMilli(), p.Before.UTC().Format(time.DateOnly)
	scanID := func(rows *sql.Rows) (id int64, err error) {
		err = rows.Scan(&id)
		return id, err
	}
	runs, err := collect(
		query(
			ctx,
			s,
			scanID,
			`SELECT id FROM (SELECT id, suite, started, ending, DENSE_RANK() OVER (PARTITION BY suite ORDER BY started DESC) AS newest FROM runs WHERE id > 0) AS ranked`+
				ofSuite+`started < $2 AND newest > $3 AND (ending <> 'null' OR started < $4)`,
			p.Suite,
			before,
			p.Keep,
			p.Before.AddDate(0, 0, -1).UnixMilli(),
		),
	)
	if err != nil {
		return n, err
	}
	comparisons, err := collect(
		query(ctx, s, scanID, `SELECT id FROM runs`+ofSuite+`id < 0 AND started < $2`, p.Suite, before),
	)
	if err != nil {
		return n, err
	}
	n.Runs, n.Comparisons = len(runs), len(comparisons)
	var steps [][]statement
	for _, id := range append(runs, comparisons...) {
		steps = append(steps, deleteRun(id))
	}
	_, err = s.row(ctx, stmt(`SELECT COUNT(*) FROM traffic`+ofSuite+`day < $2`, p.Suite, day), &n.Traffic)
	if err != nil || p.DryRun {
		return n, err
	}
	steps = append(steps, []statement{
		stmt(
			`DELETE FROM traffic_texts WHERE (suite, id) IN (SELECT suite, id FROM traffic`+ofSuite+`day < $2)`,
			p.Suite,
			day,
		),
		stmt(`DELETE FROM traffic`+ofSuite+`day < $2`, p.Suite, day),
		stmt(`DELETE FROM stages`+ofSuite+`day < $2`, p.Suite, day),
		stmt(`DELETE FROM spans`+ofSuite+`came < $2`, p.Suite, before),
		stmt(`DELETE FROM unread_traces`+ofSuite+`came < $2`, p.Suite, before),
		stmt(`DELETE FROM results`+ofSuite+`created < $2`, p.Suite, before),
		// Traffic may be dated up to a day after it was graded.
		stmt(`DELETE FROM gradings`+ofSuite+`used < $2`, p.Suite, p.Before.AddDate(0, 0, -2).UnixMilli()),
		forgetVerdicts(),
	})
	for _, step := range append(steps, forgetBatches()) {
		if ctx.Err() != nil {
			return n, context.Cause(ctx)
		}
		if err := s.write(step...); err != nil {
			return n, err
		}
	}
	files, err := s.pruneFiles(ctx, p.Suite, day)
	if err != nil {
		return n, err
	}
	if s.pool == nil && (n != Pruned{} || files > 0) { // SQLite would keep the space, and the texts in it
		_, err = s.db.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return n, s.fault(err)
}

func deleteRun(id int64) []statement {
	statements := []statement{stmt(`DELETE FROM runs WHERE id = $1`, id)}
	for _, table := range []string{"plans", "trials", "transcripts", "revisions", "summaries", "warnings"} {
		statements = append(statements, stmt(`DELETE FROM `+table+` WHERE run_id = $1`, id))
	}
	return statements
}

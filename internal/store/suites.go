package store

import (
	"context"
	"database/sql"
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// shared reports whether unrelated suites may be in the store. Those of one folder are one team's,
// and may well be compared or renamed.
func (s *Store) shared() bool {
	return s.pool != nil || filepath.Base(filepath.Dir(s.name)) != defaultFolder
}

// Resolve returns the id of the run that an id, "latest" or "latest~N" names in a suite, or in all for "".
// Ids count across the suites of a shared store, so a slip must not reach another suite's run.
func (s *Store) Resolve(ctx context.Context, suite, ref string) (id int64, err error) {
	n, isLatest, _ := ParseRef(ref)
	q := stmt(`SELECT id, suite FROM runs WHERE id = $1`, n)
	if isLatest {
		if err := s.needSuite(ctx, suite, "runs", ref); err != nil {
			return 0, err
		}
		skipped, err := s.runsInNewest(ctx, suite, n)
		if err != nil {
			return 0, err
		}
		q = stmt(
			`SELECT id, suite FROM runs WHERE id > 0 AND $1 IN ('', suite) ORDER BY started DESC, id DESC LIMIT 1 OFFSET $2`,
			suite,
			skipped,
		)
	}
	var owner string
	switch found, err := s.row(ctx, q, &id, &owner); {
	case err != nil:
		return 0, err
	case !found:
		return 0, s.noRun(ref)
	case suite != "" && owner != storable(suite) && s.shared():
		return 0, problem.Errorf(
			"%w in the suite %s: run %d is of %s; %s lists this suite's, and --suite names another",
			ErrNoRun,
			suite,
			id,
			owner,
			hint.Gavel("runs"),
		)
	}
	return id, nil
}

// needSuite refuses a ref that would mean whichever suite of a shared store wrote to a table last.
func (s *Store) needSuite(ctx context.Context, suite, table, ref string) error {
	if suite != "" || !s.shared() {
		return nil
	}
	names, err := collect(query(ctx, s, func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}, `SELECT DISTINCT suite FROM `+table+` ORDER BY suite`))
	if len(names) > 1 {
		return problem.Errorf(
			"%s could be that of any suite in %s (%s), and there is no suite here; name one with --suite",
			ref,
			s.name,
			text.Names(names, 5),
		)
	}
	return err
}

// runsInNewest counts the stored runs that latest~N goes back over. An experiment is one step.
func (s *Store) runsInNewest(ctx context.Context, suite string, steps int64) (runs int, err error) {
	const page = 100
	var beside []string // the runs of the experiment that was passed last
	for steps > 0 || len(beside) > 0 {
		headers, err := s.Runs(ctx, suite, page, runs)
		if err != nil || len(headers) == 0 {
			return runs, err
		}
		for _, h := range headers {
			if !slices.Contains(beside, h.UID) {
				if steps == 0 {
					return runs, nil
				}
				steps, beside = steps-1, nil
			}
			if h.Variant != nil {
				beside = h.Variant.Runs
			}
			runs++
		}
	}
	return runs, nil
}

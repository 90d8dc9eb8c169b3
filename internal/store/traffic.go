package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
)

// Traffic is one suite's answers from production.
type Traffic struct {
	store *Store
	suite string
	// Now is the clock by which work is counted and tried again.
	Now func() time.Time
}

// Traffic returns a suite's traffic.
func (s *Store) Traffic(suite string) *Traffic { return &Traffic{s, suite, time.Now} }

// A Sample is one answer from production.
type Sample struct {
	Entry eval.TrafficEntry
	Trial *eval.Trial
	// Content tells a repeat from another answer that has the same id.
	Content string
	// Attempts counts the times that it was graded.
	Attempts int
	// Session is "" where the traffic names none.
	Session string
	// IsLive marks one that is graded as it comes.
	IsLive bool

	// stored points to the texts as they were read from their table.
	stored sampleTexts
}

func (s *Sample) decode(entry, record, texts []byte) (err error) {
	s.Trial, err = joinTrial(record, texts)
	if len(texts) > 0 {
		s.stored = textsOf(s.Trial)
	}
	return errors.Join(err, json.Unmarshal(entry, &s.Entry))
}

// lot orders a day's samples for grading. A log's order is random. Live traffic goes newest first: drawn at random from
// all that waits, an evening's answers would seldom come up.
func (s *Sample) lot() int64 {
	if s.IsLive {
		return -s.Entry.Time.UnixMicro()
	}
	return int64(eval.UniformHash(s.Content) * (1 << 52))
}

// sessionKey sorts a session's samples together, in the order of time.
func (s *Sample) sessionKey(at time.Time) sql.NullString {
	if s.Session == "" {
		return sql.NullString{}
	}
	return sql.NullString{String: fmt.Sprintf("%s%020d", eval.Fingerprint(s.Session), at.UnixMicro()), Valid: true}
}

// TurnsAround returns up to n samples of a sample's session before its time, and up to n from then on.
func (t *Traffic) TurnsAround(ctx context.Context, s *Sample, n int) ([]*Sample, error) {
	const turns = `SELECT content, sighting, record, texts` + withTexts + `
		WHERE suite = $1 AND session >= $2 AND session < $3 ORDER BY session`
	scan := func(rows *sql.Rows) (*Sample, error) {
		var entry, record, texts []byte
		turn := new(Sample)
		if err := rows.Scan(&turn.Content, &entry, &record, &texts); err != nil {
			return nil, err
		}
		return turn, turn.decode(entry, record, texts)
	}
	first, now, last := s.sessionKey(
		time.Unix(0, 0),
	), s.sessionKey(
		s.Entry.Time,
	), s.sessionKey(
		time.UnixMicro(math.MaxInt64),
	)
	before, beforeErr := collect(query(ctx, t.store, scan, turns+` DESC LIMIT $4`, t.suite, first, now, n))
	after, err := collect(query(ctx, t.store, scan, turns+` LIMIT $4`, t.suite, now, last, n))
	return append(before, after...), cmp.Or(beforeErr, err)
}

// GradedByDay counts the graded answers of each day that has any.
func (t *Traffic) GradedByDay(ctx context.Context) (map[string]int, error) {
	days := map[string]int{}
	_, err := collect(query(ctx, t.store, func(rows *sql.Rows) (day string, err error) {
		var n int
		err = rows.Scan(&day, &n)
		days[day] = n
		return day, err
	}, `SELECT day, COUNT(*) FROM traffic WHERE suite = $1 AND brief IS NOT NULL GROUP BY day`, t.suite))
	return days, err
}

// A Stage is something that monitoring counts, with the reason where there are several.
type Stage struct{ Name, Reason string }

// Counts are amounts by stage.
type Counts map[Stage]float64

// An Intake is what [Traffic.Add] stores at once.
type Intake struct {
	Samples []*Sample
	Spans   []Span
	// Assembled are traces whose spans are no longer needed.
	Assembled []Trace
	// Unread are traces to keep, since they cannot be read by the settings that Paths names. Reread are kept ones that
	// have been read again.
	Unread, Reread []Trace
	Paths          string
	// Revised are stored samples whose case has changed, and which are to be graded afresh.
	Revised []*Sample
	// Counts is called once it is known which samples are new, and returns what to count.
	Counts func(fresh []*Sample) Counts
}

// Add stores an intake, whole or not at all. A sample that is there already is left as it is. One
// that shares only its id with another gets a suffix.
func (t *Traffic) Add(ctx context.Context, in Intake) error {
	// What has been read is kept even while the command is being interrupted.
	return t.store.atomically(context.WithoutCancel(ctx), func(b batch) error {
		if err := b.all(t.turn()); err != nil {
			return err
		}
		var fresh []*Sample
		for _, s := range in.Samples {
			if isNew, err := t.insert(b, s); err != nil {
				return err
			} else if isNew {
				fresh = append(fresh, s)
			}
		}
		revisions, err := t.revisions(in.Revised)
		if err != nil {
			return err
		}
		return b.all(
			slices.Concat(revisions, t.spanStatements(in), t.unreadStatements(in), t.count(in.Counts(fresh), nil))...)
	})
}

// revisions count as an attempt, so that a grading of the old case that is under way is not saved.
func (t *Traffic) revisions(samples []*Sample) (statements []statement, err error) {
	for _, s := range samples {
		texts, textsErr := t.saveTexts(s, nil)
		record, err := encode(&eval.Trial{CaseID: s.Trial.CaseID, Number: 1})
		if err := errors.Join(err, textsErr); err != nil {
			return nil, err
		}
		statements = append(statements, texts, stmt(
			`UPDATE traffic SET attempts = attempts + 1, tried = 0, brief = NULL, record = $1 WHERE suite = $2 AND id = $3`,
			record, t.suite, key(s.Entry.ID)))
	}
	return statements, nil
}

// turn makes the suite's writers go one at a time until they commit, so that they cannot deadlock.
func (t *Traffic) turn() statement {
	return stmt(
		`INSERT INTO counters (name, value) VALUES ($1, 0) ON CONFLICT (name) DO UPDATE SET value = 0`,
		"traffic of "+t.suite,
	)
}

func (t *Traffic) insert(b batch, s *Sample) (isNew bool, err error) {
	for _, id := range []string{s.Entry.ID, s.Entry.ID + "~" + s.Content[:10]} {
		s.Entry.ID, s.Trial.CaseID, s.Trial.Case.ID = id, id, id
		entry, entryErr := json.Marshal(&s.Entry)
		record, err := encodeWithoutTexts(s.Trial)
		if err := errors.Join(err, entryErr); err != nil {
			return false, err
		}
		n, err := b.exec(stmt(
			`INSERT INTO traffic (suite, id, content, day, lot, attempts, tried, sighting, record, session)
			VALUES ($1, $2, $3, $4, $5, 0, 0, $6, $7, $8) ON CONFLICT DO NOTHING`,
			t.suite,
			key(id),
			s.Content,
			s.Entry.Day(),
			s.lot(),
			string(entry),
			record,
			s.sessionKey(s.Entry.Time),
		))
		if err != nil {
			return false, err
		}
		if n > 0 {
			texts, err := t.saveTexts(s, nil)
			if err != nil {
				return false, err
			}
			return true, b.all(texts)
		}
		var content string
		query, err := b.prepare(`SELECT content FROM traffic WHERE suite = $1 AND id = $2`)
		if err == nil {
			err = query.QueryRow(storable(t.suite), key(id)).Scan(&content)
		}
		if err != nil || content == s.Content {
			return false, err
		}
	}
	return false, nil
}

// count adds to today's counts. Those of grading a sample are left out if that attempt is saved already.
func (t *Traffic) count(counts Counts, graded *Sample) (statements []statement) {
	today, condition, more := t.Now().UTC().Format(time.DateOnly), `TRUE`, []any{}
	if graded != nil {
		condition = `EXISTS (SELECT 1 FROM traffic WHERE suite = $1 AND id = $6 AND attempts = $7)`
		more = []any{
			key(graded.Entry.ID),
			graded.Attempts,
		}
	}
	for _, stage := range counts.Stages() {
		statements = append(statements, stmt(`INSERT INTO stages (suite, day, stage, reason, amount)
			SELECT CAST($1 AS TEXT), $2, $3, $4, $5 WHERE `+condition+`
			ON CONFLICT (suite, day, stage, reason) DO UPDATE SET amount = stages.amount + excluded.amount`,
			append([]any{t.suite, today, stage.Name, key(stage.Reason), counts[stage]}, more...)...))
	}
	return statements
}

// Counts returns what has been counted from a day on, or ever for "".
func (t *Traffic) Counts(ctx context.Context, since string) (Counts, error) {
	counts := Counts{}
	_, err := collect(query(ctx, t.store, func(rows *sql.Rows) (stage Stage, err error) {
		var amount float64
		err = rows.Scan(&stage.Name, &stage.Reason, &amount)
		counts[stage] = amount
		return stage, err
	}, `SELECT stage, reason, SUM(amount) FROM stages WHERE suite = $1 AND day >= $2 GROUP BY stage, reason`, t.suite, since))
	return counts, err
}

// Due returns the ids of up to limit samples that have not been graded, or had an error before a
// time. The newest day comes first, in an order by which any first part is a fair sample of it.
func (t *Traffic) Due(ctx context.Context, before time.Time, limit int) ([]string, error) {
	return collect(query(ctx, t.store, func(rows *sql.Rows) (id string, err error) {
		err = rows.Scan(&id)
		return id, err
	}, `SELECT id FROM traffic WHERE suite = $1 AND tried IS NOT NULL AND tried < $2 ORDER BY day DESC, lot LIMIT $3`,
		t.suite, before.UnixMilli(), limit))
}

// Waiting counts the samples that nothing has tried to grade. day is the newest on which there are some and none is graded.
func (t *Traffic) Waiting(ctx context.Context) (n int, day string, err error) {
	const query = `SELECT COALESCE(SUM(waiting), 0), COALESCE(MAX(CASE WHEN waiting = samples THEN day END), '') FROM (
		SELECT day, COUNT(*) AS samples, SUM(CASE WHEN tried = 0 THEN 1 ELSE 0 END) AS waiting FROM traffic
		WHERE suite = $1 AND day IN (SELECT day FROM traffic WHERE suite = $1 AND tried IS NOT NULL AND tried = 0)
		GROUP BY day) AS days`
	_, err = t.store.row(ctx, stmt(query, t.suite), &n, &day)
	return n, day, err
}

// Ungraded returns the sample with this id, or nil if it needs no grading.
func (t *Traffic) Ungraded(id string) (*Sample, error) {
	const query = `SELECT attempts, sighting, record, texts` + withTexts + `
		WHERE suite = $1 AND id = $2 AND tried IS NOT NULL`
	var entry, record, texts []byte
	s := new(Sample)
	found, err := t.store.lookUp(stmt(query, t.suite, key(id)), &s.Attempts, &entry, &record, &texts)
	if !found {
		return nil, err
	}
	return s, t.store.fault(s.decode(entry, record, texts))
}

// Save stores a graded sample with what it adds to the counts. With again, it stays due.
// Of two who graded the same attempt, the first counts.
func (t *Traffic) Save(s *Sample, again bool, counts Counts) error {
	entry, entryErr := json.Marshal(&s.Entry)
	brief, briefErr := json.Marshal(s.Trial.Brief())
	record, err := encodeWithoutTexts(s.Trial)
	if err := errors.Join(err, entryErr, briefErr); err != nil {
		return err
	}
	tried := sql.NullInt64{Int64: t.Now().UnixMilli(), Valid: again}
	statements := append([]statement{t.turn()}, t.count(counts, s)...)
	if textsOf(s.Trial) != s.stored { // grading never edits a case or an answer in place
		texts, err := t.saveTexts(s, &s.Attempts)
		if err != nil {
			return err
		}
		statements = append(statements, texts)
	}
	return t.store.write(append(statements,
		stmt(
			`UPDATE traffic SET attempts = attempts + 1, tried = $1, sighting = $2, brief = $3, record = $4 WHERE suite = $5 AND id = $6 AND attempts = $7`,
			tried,
			string(entry),
			string(brief),
			record,
			t.suite,
			key(s.Entry.ID),
			s.Attempts,
		),
	)...)
}

// SaveGrading keeps the header, which has no plan, that entries name by this fingerprint.
func (t *Traffic) SaveGrading(fingerprint string, h *eval.Header) error {
	header, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return t.store.write(stmt(`INSERT INTO gradings (suite, fingerprint, used, header) VALUES ($1, $2, $3, $4)
		ON CONFLICT (suite, fingerprint) DO UPDATE SET used = excluded.used, header = excluded.header`,
		t.suite, fingerprint, t.Now().UnixMilli(), string(header)))
}

// Lock waits until no other process grades the suite's traffic. A kill releases it too.
func (t *Traffic) Lock(ctx context.Context) (unlock func(), err error) {
	return t.store.Lock(ctx, "traffic-"+eval.Fingerprint(t.suite))
}

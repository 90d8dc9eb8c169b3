package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
)

// A Run is a stored run. It implements [eval.Run].
type Run struct {
	store  *Store
	header *eval.Header
}

// Header returns the run's header.
func (r *Run) Header() *eval.Header { return r.header }

// Save stores a trial in place of any earlier state of it. One with no outcome yet keeps its
// answer for [Run.Saved], and counts as not run.
func (r *Run) Save(t *eval.Trial) error {
	row, err := r.rowOf(t)
	if err != nil {
		return err
	}
	if t.Outcome == "" {
		return r.store.write(
			row.transcript(),
			stmt(`DELETE FROM trials WHERE run_id = $1 AND place = $2 AND trial = $3`, row.with()...),
		)
	}
	return r.store.write(
		row.transcript(),
		stmt(insertBrief+` DO UPDATE SET brief = excluded.brief`, row.with(row.brief)...),
	)
}

const insertBrief = `INSERT INTO trials (run_id, place, trial, brief) VALUES ($1, $2, $3, $4) ON CONFLICT (run_id, place, trial)`

// A trialRow is a trial as its two tables have it. Only a finished one has a brief.
type trialRow struct {
	run           int64
	place, number int
	record, brief string
}

func (r *Run) rowOf(t *eval.Trial) (*trialRow, error) {
	place, ok := r.header.Position(t.CaseID)
	if !ok {
		return nil, fmt.Errorf("case %q is not in the plan of run %d", t.CaseID, r.header.ID)
	}
	var brief []byte
	packed := *t
	packed.Answer = t.Answer.Packed()
	record, err := json.Marshal(&packed)
	if err == nil && t.Outcome != "" {
		brief, err = json.Marshal(t.Brief())
	}
	return &trialRow{r.header.ID, place, t.Number, string(record), string(brief)}, err
}

// with returns the row's key, and then more, as a statement's arguments.
func (row *trialRow) with(more ...any) []any {
	return append(append(make([]any, 0, 4), row.run, row.place, row.number), more...)
}

func (row *trialRow) transcript() statement {
	return stmt(`INSERT INTO transcripts (run_id, place, trial, record) VALUES ($1, $2, $3, $4)
		ON CONFLICT (run_id, place, trial) DO UPDATE SET record = excluded.record`, row.with(row.record)...)
}

// SetEnd records how the run ended, or with nil that it is going on again.
func (r *Run) SetEnd(end *eval.End) error {
	r.header.End = end
	ending, err := r.ending()
	if err != nil {
		return err
	}
	return r.store.write(ending)
}

func (r *Run) ending() (statement, error) {
	ending, err := json.Marshal(r.header.End)
	return stmt(`UPDATE runs SET ending = $1 WHERE id = $2`, string(ending), r.header.ID), err
}

// Saved returns a trial as it was last saved, finished or not, or nil.
func (r *Run) Saved(ctx context.Context, id string, number int) (*eval.Trial, error) {
	place, _ := r.header.Position(id)
	for t, err := range r.read(ctx, `SELECT record FROM transcripts WHERE run_id = $1 AND place = $2 AND trial = $3`, place, number) {
		return t, err
	}
	return nil, nil
}

// Briefs yields the finished trials without their texts.
func (r *Run) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	if r.header.Digests < eval.DigestFormat && slices.ContainsFunc(r.header.Graders, isJudged) {
		return r.Trials(ctx) // its briefs have digests of the text alone, and reviews need whole ones
	}
	return r.read(ctx, `SELECT brief FROM trials WHERE run_id = $1 ORDER BY place, trial`)
}

func isJudged(g *eval.GraderInfo) bool { return g.Kind != eval.Check }

// hasTextDigest ends an SQL condition that holds for JSON with a digest of the text alone.
const hasTextDigest = ` LIKE '%"digest":"________________________"%'`

const selectFinished = `SELECT record FROM transcripts JOIN trials USING (run_id, place, trial) WHERE run_id = $1`

// Trials yields the finished trials.
func (r *Run) Trials(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	return r.read(ctx, selectFinished+` ORDER BY place, trial`)
}

// Case returns the finished trials of one case.
func (r *Run) Case(ctx context.Context, id string) ([]*eval.Trial, error) {
	place, ok := r.header.Position(id)
	if !ok {
		return nil, nil
	}
	return collect(r.read(ctx, selectFinished+` AND place = $2 ORDER BY trial`, place))
}

// read runs a query whose first argument is the run's id.
func (r *Run) read(ctx context.Context, text string, args ...any) iter.Seq2[*eval.Trial, error] {
	return query(ctx, r.store, trialScanner(), text, append([]any{r.header.ID}, args...)...)
}

// trialScanner gives each trial room for as many grades as the one before had. The decoder would
// make room for ten, which is most of what reading a brief allocates.
func trialScanner() func(*sql.Rows) (*eval.Trial, error) {
	var record sql.RawBytes
	var grades int
	return func(rows *sql.Rows) (*eval.Trial, error) {
		if err := rows.Scan(&record); err != nil {
			return nil, err
		}
		t := &eval.Trial{Grades: make([]eval.Grade, 0, grades)}
		err := shape.Unmarshal(record, t)
		t.Grades, grades = orNil(t.Grades), len(t.Grades)
		err = cmp.Or(err, t.Answer.Unpack())
		t.CompleteDigests()
		return t, err
	}
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// Store returns the store that holds the run, and so the runs before it.
func (r *Run) Store() *Store { return r.store }

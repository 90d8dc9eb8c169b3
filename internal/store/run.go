package store

import (
	"cmp"
	"context"
	"database/sql"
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
	// progress is nil unless this process created the run.
	progress *progress
}

// Header returns the run's header.
func (r *Run) Header() *eval.Header { return r.header }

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
	const saved = `SELECT record, grading FROM transcripts LEFT JOIN trials USING (run_id, place, trial)
		WHERE run_id = $1 AND place = $2 AND trial = $3`
	for t, err := range r.read(ctx, saved, place, number) {
		return t, err
	}
	return nil, nil
}

// Briefs yields the finished trials without their texts.
func (r *Run) Briefs(ctx context.Context) iter.Seq2[*eval.Trial, error] {
	if r.header.Digests < eval.DigestFormat && slices.ContainsFunc(r.header.Graders, isJudged) {
		return r.Trials(ctx) // its briefs have digests of the text alone, and reviews need whole ones
	}
	return r.readBriefs(ctx, `ORDER BY place, trial`)
}

func isJudged(g *eval.GraderInfo) bool { return g.Kind != eval.Check }

// hasTextDigest ends an SQL condition that holds for JSON with a digest of the text alone.
const hasTextDigest = ` LIKE '%"digest":"________________________"%'`

const selectFinished = `SELECT record, grading FROM transcripts JOIN trials USING (run_id, place, trial)
	WHERE run_id = $1`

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

// read runs a query of records and gradings, whose first argument is the run's id.
func (r *Run) read(ctx context.Context, text string, args ...any) iter.Seq2[*eval.Trial, error] {
	var record, grading sql.RawBytes
	var decoder trialDecoder
	scan := func(rows *sql.Rows) (*eval.Trial, error) {
		if err := rows.Scan(&record, &grading); err != nil {
			return nil, err
		}
		return decoder.decode(record, grading)
	}
	return query(ctx, r.store, scan, text, append([]any{r.header.ID}, args...)...)
}

// readBriefs takes the end of a query, whose arguments start at $2.
func (r *Run) readBriefs(ctx context.Context, clauses string, args ...any) iter.Seq2[*eval.Trial, error] {
	text := `SELECT brief FROM trials WHERE run_id = $1 ` + clauses
	return query(ctx, r.store, trialScanner(), text, append([]any{r.header.ID}, args...)...)
}

// trialScanner reads rows that hold a whole trial, or a brief, in their one column.
func trialScanner() func(*sql.Rows) (*eval.Trial, error) {
	var record sql.RawBytes
	var decoder trialDecoder
	return func(rows *sql.Rows) (*eval.Trial, error) {
		if err := rows.Scan(&record); err != nil {
			return nil, err
		}
		return decoder.decode(record, nil)
	}
}

// A trialDecoder gives each trial room for as many grades as the one before had. The JSON package would
// make room for ten, which is most of what reading a brief allocates.
type trialDecoder struct{ grades int }

// decode takes the case and the answer from record, and the rest from grading unless that is empty.
func (d *trialDecoder) decode(record, grading []byte) (*eval.Trial, error) {
	t := &eval.Trial{Grades: make([]eval.Grade, 0, d.grades)}
	err := shape.Unmarshal(record, t)
	if err == nil && len(grading) > 0 {
		clear(t.Grades)
		*t = eval.Trial{Case: t.Case, Answer: t.Answer, Grades: t.Grades[:0]}
		err = shape.Unmarshal(grading, t)
	}
	t.Grades, d.grades = orNil(t.Grades), len(t.Grades)
	err = cmp.Or(err, t.Answer.Unpack())
	t.CompleteDigests()
	return t, err
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// Store returns the store that holds the run, and so the runs before it.
func (r *Run) Store() *Store { return r.store }

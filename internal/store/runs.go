package store

import (
	"cmp"
	"context"
	"database/sql"
	stdjson "encoding/json"
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
)

// CreateRun stores a new run's header, and sets its ID.
func (s *Store) CreateRun(ctx context.Context, h *eval.Header) (*Run, error) {
	runs, err := s.CreateRuns(ctx, h)
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// CreateRuns is [Store.CreateRun] for an experiment, of which a kill leaves all runs or none.
func (s *Store) CreateRuns(ctx context.Context, headers ...*eval.Header) (runs []*Run, err error) {
	statements := []statement{forgetVerdicts()}
	for _, h := range headers {
		h.ID, err = s.nextID(ctx, "run")
		if err != nil {
			return nil, err
		}
		inserts, err := insertRun(h)
		if err != nil {
			return nil, err
		}
		runs, statements = append(runs, &Run{s, h, newProgress(h)}), append(statements, inserts...)
	}
	return runs, s.write(statements...)
}

func insertRun(h *eval.Header) ([]statement, error) {
	// The outer fields hide the header's own. The faster encoder drops fields of an embedded pointer.
	header, err := stdjson.Marshal(struct {
		*eval.Header
		Plan any `json:"plan,omitempty"`
		End  any `json:"end,omitempty"`
	}{Header: h})
	if err != nil {
		return nil, err
	}
	plan, err := insertPlan(h)
	return append(plan,
		stmt(`INSERT INTO runs (id, uid, suite, started, header) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO NOTHING`,
			h.ID, h.UID, h.Suite, h.Started.UnixMilli(), string(header))), err
}

// Runs returns the headers, without their plans, of a suite's newest runs, newest first.
// The suite "" stands for all.
func (s *Store) Runs(ctx context.Context, suite string, limit, offset int) ([]*eval.Header, error) {
	return s.headers(
		ctx,
		`WHERE id > 0 AND $1 IN ('', suite) ORDER BY started DESC, id DESC LIMIT $2 OFFSET $3`,
		suite,
		limit,
		offset,
	)
}

// ParseRef reads a stored run's name: an id, or "latest" or "latest~N", for which n counts back.
func ParseRef(ref string) (n int64, latest, ok bool) {
	if ref == "latest" {
		return 0, true, true
	}
	digits, latest := strings.CutPrefix(ref, "latest~")
	number, err := strconv.ParseUint(digits, 10, 62)
	return int64(number), latest && err == nil, err == nil
}

// IsRef reports whether ref has the form of a stored run's name.
func IsRef(ref string) bool {
	_, _, ok := ParseRef(ref)
	return ok
}

// ErrNoRun is in the error of [Store.Find] when there is no such run.
var ErrNoRun = errors.New("no such run")

// Find returns the run that ref names: see [Store.Resolve]. A UID is found in any suite.
func (s *Store) Find(ctx context.Context, suite, ref string) (*Run, error) {
	h, err := s.FindHeader(ctx, suite, ref)
	if err != nil {
		return nil, err
	}
	return &Run{store: s, header: h}, s.readPlan(ctx, h)
}

// FindHeader is [Store.Find] for the header alone, without its plan.
func (s *Store) FindHeader(ctx context.Context, suite, ref string) (*eval.Header, error) {
	clause, arg := `WHERE uid = $1`, any(ref)
	if IsRef(ref) {
		id, err := s.Resolve(ctx, suite, ref)
		if err != nil {
			return nil, err
		}
		clause, arg = `WHERE id = $1`, id
	}
	found, err := s.headers(ctx, clause, arg)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, s.noRun(ref)
	}
	return found[0], nil
}

func (s *Store) noRun(ref string) error {
	return problem.Errorf("%w as %s in %s; %s lists them", ErrNoRun, ref, s.name, hint.Gavel("runs"))
}

func (s *Store) headers(ctx context.Context, clauses string, args ...any) ([]*eval.Header, error) {
	return collect(query(ctx, s, func(rows *sql.Rows) (*eval.Header, error) {
		var header, ending []byte
		h := new(eval.Header)
		if err := rows.Scan(&header, &ending); err != nil {
			return nil, err
		}
		err := json.Unmarshal(header, h)
		if h.Format > eval.Format {
			return nil, problem.Errorf(
				"it holds a run of a newer Gavel (format %d; this one reads %d); upgrade Gavel",
				h.Format,
				eval.Format,
			)
		}
		if err != nil || ending == nil {
			return h, err
		}
		return h, json.Unmarshal(ending, &h.End)
	}, `SELECT header, ending FROM runs `+clauses, args...))
}

// query yields each row as scan reads it, and stops after an error.
func query[T any](
	ctx context.Context,
	s *Store,
	scan func(*sql.Rows) (T, error),
	text string,
	args ...any,
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		var rows *sql.Rows
		err := s.Persist(ctx, func() (err error) {
			rows, err = s.rows(ctx, stmt(text, args...)) //nolint:rowserrcheck // checked below
			return err
		})
		if err != nil {
			yield(none, s.fault(err))
			return
		}
		defer rows.Close()
		for ctx.Err() == nil && rows.Next() {
			if value, err := scan(rows); !yield(value, s.fault(err)) || err != nil {
				return
			}
		}
		if err := cmp.Or(rows.Err(), ctx.Err()); err != nil {
			yield(none, s.fault(err))
		}
	}
}

func collect[T any](seq iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for value, err := range seq {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}

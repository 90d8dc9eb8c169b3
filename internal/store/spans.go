package store

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"
)

// A Span is a step of a trace, as JSON, that waits for the others.
type Span struct {
	Trace, ID string
	// Root is set for the span that ends its trace.
	Root bool
	Step []byte
}

// A Trace is the stored steps of one request.
type Trace struct {
	ID    string
	Steps [][]byte
	// last is when the newest of them came. A later one stays for another round.
	last int64
}

func (t *Traffic) spanStatements(in Intake) (statements []statement) {
	now := time.Now().UnixMilli()
	for _, s := range in.Spans {
		root := 0
		if s.Root {
			root = 1
		}
		statements = append(
			statements,
			stmt(`INSERT INTO spans (suite, trace, span, came, root, step) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, t.suite, key(s.Trace), key(s.ID), now, root, string(s.Step)),
		)
	}
	for _, trace := range in.Assembled {
		statements = append(
			statements,
			stmt(`DELETE FROM spans WHERE suite = $1 AND trace = $2 AND came <= $3`, t.suite, trace.ID, trace.last),
		)
	}
	return statements
}

// Traces returns up to limit traces that are over: no span has come since ended if the root is
// there, or else since abandoned.
func (t *Traffic) Traces(ctx context.Context, ended, abandoned time.Time, limit int) ([]Trace, error) {
	var traces []Trace
	_, err := collect(query(ctx, t.store, func(rows *sql.Rows) (id string, err error) {
		var came int64
		var step []byte
		err = rows.Scan(&id, &came, &step)
		if len(traces) == 0 || traces[len(traces)-1].ID != id {
			traces = append(traces, Trace{ID: id})
		}
		trace := &traces[len(traces)-1]
		trace.Steps, trace.last = append(trace.Steps, step), max(trace.last, came)
		return id, err
	}, `SELECT trace, came, step FROM spans WHERE suite = $1 AND trace IN (
			SELECT trace FROM spans WHERE suite = $1 GROUP BY trace HAVING MAX(root) = 1 AND MAX(came) < $2 OR MAX(came) < $3 LIMIT $4
		) ORDER BY trace, span`, t.suite, ended.UnixMilli(), abandoned.UnixMilli(), limit))
	return traces, err
}

// Stages returns the stages that have an amount, in order.
func (c Counts) Stages() []Stage {
	stages := slices.DeleteFunc(slices.Collect(maps.Keys(c)), func(s Stage) bool { return c[s] == 0 })
	slices.SortFunc(
		stages,
		func(a, b Stage) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason)) },
	)
	return stages
}

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for stage, amount := range other {
		c[stage] += amount
	}
}

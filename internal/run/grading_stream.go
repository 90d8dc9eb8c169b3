package run

import (
	"context"
	"encoding/json"
	"io"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
)

// ahead bounds the rows under way. The judge keeps to its own limits.
const ahead = 128

// A GradeLine is the reply to one row of a stream: its result, or else what is wrong with it.
type GradeLine struct {
	*Graded
	Explanation string `json:"explanation,omitempty"`
	Problem     string `json:"problem,omitempty"`
}

type graded struct {
	result *Graded
	err    error
}

// Stream grades the JSONL cases of in as they arrive, many at once, and emits a line for each in
// their order. A row has Gavel's own field names, and may add "criteria": see [Grader.Grade].
func (g *Grader) Stream(ctx context.Context, in io.Reader, emit func(GradeLine) error) error {
	reader, err := dataset.NewReader(g.suite.Dir, dataset.Config{DocumentsDir: g.suite.DocumentsDir}, "criteria")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := make(chan chan graded, ahead)
	go func() { // nothing waits for it, since a read of standard input cannot be interrupted
		defer close(queue)
		for row, err := range reader.ReadStream(in, "standard input") {
			done := make(chan graded, 1)
			select {
			case queue <- done:
				go func() { done <- g.gradeRow(ctx, row, err) }()
			case <-ctx.Done():
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case done, more := <-queue:
			if !more {
				return nil
			}
			if err := (<-done).send(emit); err != nil {
				return err
			}
		}
	}
}

func (g *Grader) gradeRow(ctx context.Context, row *dataset.Row, err error) graded {
	if err != nil {
		return graded{err: err}
	}
	var criteria []string
	if raw, ok := row.Extra["criteria"]; ok && json.Unmarshal(raw, &criteria) != nil {
		return graded{err: row.Place.Errorf(`criteria must be a list of names, such as ["groundedness"]`)}
	}
	if err := row.TakeTranscript(); err != nil {
		return graded{err: row.Place.Wrap(err)}
	}
	result, err := g.Grade(ctx, row.Case, row.Answer, criteria)
	if isProblem(err) {
		err = row.Place.Wrap(err)
	}
	return graded{result, err}
}

func isProblem(err error) bool { return problem.Is(err) && !eval.IsStop(err) }

func (r graded) send(emit func(GradeLine) error) error {
	switch {
	case r.err == nil:
		return emit(GradeLine{Graded: r.result, Explanation: r.result.Explain()})
	case isProblem(r.err):
		return emit(GradeLine{Problem: r.err.Error()})
	}
	return r.err
}

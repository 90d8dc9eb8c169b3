package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/embedding"
	"github.com/gavel-eval/gavel/internal/text"
)

// Similar is how close in meaning the answer must be to a text.
type Similar struct {
	Min float64 `yaml:"min" doc:"The lowest cosine similarity that passes, such as 0.8."`
	To  string  `yaml:"to" doc:"The text to compare with. By default, the case's reference."`
}

// UseEmbedder gives the checks the suite's embedder, which they need before they grade.
func (b *Builder) UseEmbedder(e *embedding.Embedder) { b.embedder.Store(e) }

func (s *Similar) build(b *Builder) (rule, error) {
	switch {
	case b.env.Embedder == nil:
		return rule{}, errors.New(
			"the suite has no embedder; add one, such as embedder: {model: openai:text-embedding-3-small}",
		)
	case s.Min <= 0 || s.Min > 1:
		return rule{}, fmt.Errorf("min is %v; write a similarity above 0 and at most 1, such as 0.8", s.Min)
	}
	grade := func(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
		return s.grade(ctx, b.embedder.Load(), c, a)
	}
	description := fmt.Sprintf("Has a similarity of at least %v to %s.", s.Min, cmp.Or(s.To, "the reference"))
	return rule{description, append(settingsOf(s), b.env.Embedder.Fingerprint()), grade}, nil
}

func (s *Similar) grade(ctx context.Context, e *embedding.Embedder, c *eval.Case, a *eval.Answer) (eval.Grade, error) {
	other := cmp.Or(s.To, strings.Join(c.Reference, "\n"))
	switch {
	case text.Blank(other):
		return errorGrade("The check needs a reference, which the case lacks."), nil
	case text.Blank(a.Text):
		return fail("Has no text to compare."), nil
	}
	vectors, usage, err := e.Embed(ctx, a.Text, other)
	if err != nil {
		return errorGradeOrStop(err)
	}
	similarity, grade := embedding.Cosine(vectors[0], vectors[1]), pass()
	switch {
	case math.IsNaN(similarity):
		return errorGrade("The embedder gave vectors that cannot be compared."), nil
	case similarity < s.Min-1e-6:
		grade = fail(
			"Has a similarity of %.3f to %s, and needs %v.",
			math.Floor(similarity*1000)/1000,
			text.Quote(other),
			s.Min,
		)
	}
	grade.Score, grade.Usage = new(min(max(similarity, 0), 1)), usage
	return grade, nil
}

// Reads implements [eval.FieldReader].
func (s *Similar) Reads(field string) bool { return s.To == "" && field == eval.ReferenceField }

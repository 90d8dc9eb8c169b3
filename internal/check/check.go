// Package check grades answers by code. A [Builder] makes graders from the suite's checks, and from
// what a case expects.
package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/embedding"
	"github.com/gavel-eval/gavel/internal/shape"
)

// Env is what checks need of their suite.
type Env struct {
	// Dir is the folder that paths are relative to.
	Dir string
	// AnswerSchema is the suite's answer_schema: a schema, a path, or nil.
	AnswerSchema any
	Retrieval    Retrieval
	Tolerances   Tolerances
	// Embedder is nil if the suite has none.
	Embedder *embedding.Config
	// Variables is the environment of the checks that are the user's own functions.
	Variables config.Env
}

// A Builder makes checks, and holds what they share. It is safe for concurrent use.
type Builder struct {
	env          Env
	expected     []*grader // parallel to expectations
	named        map[string]*grader
	schemas      sync.Map // a schema's source, as JSON, to its rule
	answerSchema *rule
	// embedder is shared with forCases. It is nil until [Builder.UseEmbedder].
	embedder *atomic.Pointer[embedding.Embedder]
	// forCases builds the checks that case files hold, and is nil in that builder itself.
	forCases *Builder

	mutex     sync.Mutex
	functions []*function
}

// NewBuilder returns a builder, or an error if env is not valid.
func NewBuilder(env Env) (*Builder, error) {
	b := &Builder{env: env, named: map[string]*grader{"json": newGrader("json", jsonRule)}}
	b.embedder = new(atomic.Pointer[embedding.Embedder])
	b.forCases = &Builder{env: env, embedder: b.embedder}
	if err := cmp.Or(env.Retrieval.validate(), env.Tolerances.validate()); err != nil {
		return nil, err
	}
	for _, e := range expectations {
		switch e.name {
		case eval.RetrievalCheck:
			e = env.Retrieval.expectation()
		case FieldsCheck:
			e = env.Tolerances.expectation()
		}
		g := newGrader(e.name, e.rule)
		g.scope, g.gradeArguments, g.requiresContent = e.scope, e.gradeArguments, expectationRequiresContent(e.name)
		b.expected = append(b.expected, g)
	}
	if env.AnswerSchema != nil {
		r, err := b.schemaRule(env.AnswerSchema)
		if err != nil {
			return nil, fmt.Errorf("answer_schema: %w", err)
		}
		b.named["json_schema"] = newGrader("json_schema", r)
		b.answerSchema, b.forCases.answerSchema = &r, &r
	}
	return b, nil
}

// Start loads the user's functions, so that one that cannot be loaded is found before anything is
// paid for. Without it, each is loaded when it first grades.
func (b *Builder) Start(ctx context.Context) error {
	for _, f := range b.functions {
		if err := f.start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the processes of the user's functions, once nothing is being graded.
func (b *Builder) Close() (err error) {
	for _, f := range b.functions {
		err = errors.Join(err, f.close())
	}
	return err
}

// BuildForCase is [Builder.Build] for a check that a case holds. Cases are data, often from logs or
// other people, so such a check cannot run code, fetch a link or read outside the suite's folder.
func (b *Builder) BuildForCase(cfg Config) (eval.Grader, error) { return b.forCases.Build(cfg) }

func (b *Builder) inCase() bool { return b.forCases == nil }

var errInCase = errors.New(
	"a case cannot run code or fetch links; move this check to the suite file, or to a bucket in it",
)

// Build returns a new check, named cfg.Name or else after its kind.
func (b *Builder) Build(cfg Config) (eval.Grader, error) {
	k, err := cfg.kind()
	if err != nil {
		return nil, cfg.At.Wrap(err)
	}
	r, err := k.build(b)
	if err != nil {
		return nil, cfg.At.Wrap(fmt.Errorf("%s: %w", k.name, err))
	}
	if cfg.Field != "" {
		if err := shape.CheckPath(cfg.Field); err != nil {
			return nil, cfg.At.Errorf("field: %w", err)
		}
		r = r.atField(cfg.Field)
	}
	g := newGrader(k.name, r)
	if reader, ok := k.kind.(eval.FieldReader); ok {
		g.reader = reader
	}
	g.scope, g.requiresContent = cfg.scope(), requiresContent(k.kind)
	if forbidder, ok := k.kind.(argumentChecker); ok {
		g.gradeArguments = forbidder.argumentRule(r)
	}
	g.info.Name, g.info.Veto = cmp.Or(cfg.Name, k.name), cfg.Veto
	return g, nil
}

// A rule is what a kind makes of its settings.
type rule struct {
	// description says what passes.
	description string
	// settings holds all that can change a grade, for the fingerprint.
	settings []string
	grade    gradeFunc
}

type gradeFunc = func(ctx context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error)

// onText makes a rule's grade function from one that needs only the answer's text.
func onText(grade func(answer string) eval.Grade) gradeFunc {
	return func(_ context.Context, _ *eval.Case, a *eval.Answer) (eval.Grade, error) { return grade(a.Text), nil }
}

// onTrial is [onText] for one that needs the case or the whole answer.
func onTrial(grade func(*eval.Case, *eval.Answer) eval.Grade) gradeFunc {
	return func(_ context.Context, c *eval.Case, a *eval.Answer) (eval.Grade, error) { return grade(c, a), nil }
}

// settingsOf returns a kind's settings for its fingerprint.
func settingsOf(k any) []string {
	data, _ := json.Marshal(k) // plain data, which always encodes
	return []string{string(data)}
}

func pass() eval.Grade { return eval.Grade{Outcome: eval.Pass} }

func skipped() eval.Grade { return eval.Grade{Outcome: eval.Skipped} }

func fail(format string, args ...any) eval.Grade {
	return eval.Grade{Outcome: eval.Fail, Explanation: fmt.Sprintf(format, args...)}
}

// failIfAny passes an answer that has no faults, each of which is a sentence.
func failIfAny(faults []string) eval.Grade {
	if len(faults) == 0 {
		return pass()
	}
	return fail("%s", strings.Join(firstFew(faults), " "))
}

func errorGrade(format string, args ...any) eval.Grade {
	return eval.Grade{Outcome: eval.Error, Explanation: fmt.Sprintf(format, args...)}
}

// unreported is the grade for a check of something that the app does not report.
func unreported(what string) eval.Grade {
	g := errorGrade("The check needs %s, which the target does not report.", what)
	g.Unreported = true
	return g
}

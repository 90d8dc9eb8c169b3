// Package gavel tests an LLM application from Go, and decides whether a change may ship.
//
// Get a [Suite] from a suite file with [Load], from its text with [Parse], or write it as a literal.
// Set a Go function as its target, a check or its judge, and call [Suite.Run]. In a test, package
// [github.com/gavel-eval/gavel/gaveltest] makes each bucket a subtest. Cases, answers and trials are
// the types of package [eval].
//
// A run is stored and decided as by the gavel command, which can show, diff and review it.
package gavel

import (
	"context"
	"path/filepath"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/target"
)

// A Suite is cases, with what answers them, what grades them and what may ship.
//
// After [Load] or [Parse] the fields are empty, except for Dir, and amend what was read: a list or a
// map adds to it, and any other field that is set replaces it.
type Suite struct {
	// Name names the suite's runs. By default, it is the name of Dir.
	Name string
	// Dir is the folder that the suite's paths are relative to. By default, the working folder.
	Dir string
	// Cases are read as the rows of a file would be, so metadata arrives as JSON's types.
	Cases []eval.Case
	// Target is the app under test.
	Target Target
	// Variants are other versions of the app, by name, for [Suite.RunVariants].
	Variants map[string]Target
	// Judge grades the criteria. There is no default.
	Judge Judge
	// Simulator plays the user of the cases that have [eval.Case.Simulate].
	Simulator Judge
	// Trials is the number of independent answers to each case. By default, 1.
	Trials int
	// Checks grade every case.
	Checks []Check
	// Criteria are your own, or settings for built-in ones. Unless the default bucket is declared,
	// all of them grade it.
	Criteria map[string]Criterion
	// Buckets are the groups of cases, each of which passes or blocks a release.
	Buckets map[string]Bucket

	read suite.Config
	file string
}

// A Target answers a case, of which it sees the id, locale, input, context and metadata. In a conversation
// it is called once a turn, with all the messages so far as the input. It is called concurrently.
// An error or a panic makes that trial an error, which is neither a pass nor a fail;
// an error marked by [eval.Stop] ends the run.
type Target func(ctx context.Context, c *eval.Case) (*eval.Answer, error)

// SessionID returns, from a [Target]'s context, an id that is the same in every turn of one trial.
func SessionID(ctx context.Context) string { return target.InputsIn(ctx).SessionID }

// System returns, from a [Target]'s context, the text of the system or system_file in the suite file's target.
func System(ctx context.Context) string { return target.InputsIn(ctx).System }

// An Example is a question with the answer that the app should give.
type Example struct{ Question, Answer string }

// Examples returns, from a [Target]'s context, those of the examples_file in the suite file's target.
func Examples(ctx context.Context) (examples []Example) {
	for _, exchange := range target.InputsIn(ctx).Examples {
		examples = append(examples, Example(exchange))
	}
	return examples
}

// Traceparent returns, from the context of a [Target] with traces, the W3C value under which the turn's spans belong.
// Call it once in a turn. Without traces it returns "".
func Traceparent(ctx context.Context) string { return call.Traceparent(ctx) }

// Text makes a target of a function that takes the last user message and returns a text.
func Text(answer func(ctx context.Context, question string) (string, error)) Target {
	return func(ctx context.Context, c *eval.Case) (*eval.Answer, error) {
		text, err := answer(ctx, c.Question())
		return &eval.Answer{Text: text}, err
	}
}

// A Judge is a model, or a function that calls one.
type Judge struct {
	// Model is "provider:name". Beside Func, it is only recorded.
	Model string
	// BaseURL is another server that speaks the provider's API. It is sent no key but the one in
	// the variable that APIKeyEnv names.
	BaseURL, APIKeyEnv string
	// Func returns the model's reply to a prompt. It is called concurrently.
	Func func(ctx context.Context, prompt string) (string, error)
	// Version names what is behind Func. Its verdicts are cached only under a version.
	Version string
}

// A Check grades by code. Set either Builtin, or Func and Name.
type Check struct {
	Name string
	// Builtin is a check as the suite file has it, such as "max_length: 1200" or "json".
	Builtin string
	// Func returns what is wrong with the answer, which passes if nothing is. An error or a panic
	// is neither a pass nor a fail. It is called concurrently.
	Func func(ctx context.Context, c *eval.Case, a *eval.Answer) (failures []string, err error)
	// Veto makes one failure block the release.
	Veto bool
}

// A Criterion grades by the judge. A built-in one needs no Pass or Fail.
type Criterion struct {
	// Pass and Fail say what an answer that passes does, and one that fails.
	Pass, Fail string
	// Veto makes one failure block the release.
	Veto bool
}

// A Bucket is a group of cases with its own graders and rule.
type Bucket struct {
	// Criteria names built-in criteria and those of [Suite.Criteria].
	Criteria []string
	Checks   []Check
	// MinPassRate is the pass rate needed. By default, 1.
	MinPassRate float64
	// NonBlocking tracks the bucket without letting it block a release.
	NonBlocking bool
}

// Load reads a suite file, or the gavel.yaml in a folder. Like the command, it sets the variables
// of the .env files beside the suite and in the working folder, unless they are set already.
// What needs the whole suite, such as its cases, is validated by [Suite.Run].
func Load(path string) (*Suite, error) {
	path = suite.File(path)
	cfg, err := suite.ReadConfig(path)
	if err == nil {
		err = config.Env{}.Load(filepath.Dir(path))
	}
	if err != nil {
		return nil, err
	}
	return &Suite{Dir: filepath.Dir(path), read: cfg, file: path}, nil
}

// Parse reads the text of a suite file. It gives a suite in Go the settings that [Suite] has no field for.
func Parse(yaml string) (*Suite, error) {
	cfg, err := suite.ParseConfig(yaml)
	if err != nil {
		return nil, err
	}
	return &Suite{read: cfg}, nil
}

package check

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/script"
)

// Config is one check as the user wrote it. Exactly one kind is set.
type Config struct {
	At    problem.Place
	Name  string `yaml:"name" doc:"The check's name in reports. By default, its kind."`
	Veto  bool   `yaml:"veto" doc:"One failure blocks the release."`
	Field string `yaml:"field" doc:"A path in a JSON answer, such as order.total. The check grades that part alone."`

	Near    *Near    `yaml:"near" doc:"The answer must be a number near another."`
	Similar *Similar `yaml:"similar" doc:"The answer must mean about the same as the reference, by the suite's embedder."`

	Contains       Contains        `yaml:"contains" doc:"A text, or a list of texts, that the answer must all contain."`
	NotContains    NotContains     `yaml:"not_contains" doc:"A text, or a list of texts, that the answer must not contain."`
	Matches        *Matches        `yaml:"matches" doc:"A regular expression (RE2) that some part of the answer must match."`
	NotMatches     *NotMatches     `yaml:"not_matches" doc:"A regular expression (RE2) that no part of the answer may match."`
	Equals         *Equals         `yaml:"equals" doc:"The whole answer. Numbers are compared by value."`
	MaxLength      *MaxLength      `yaml:"max_length" doc:"The most characters that the answer may have."`
	NoPlaceholders *NoPlaceholders `yaml:"no_placeholders" doc:"The answer must hold nothing like {{name}}, [Your Name] or TODO."`
	DateFormat     DateFormat      `yaml:"date_format" doc:"The format, or formats, of every date in the answer, such as DD.MM.YYYY."`

	JSON           *JSON          `yaml:"json" doc:"The answer must be valid JSON."`
	JSONSchema     *any           `yaml:"json_schema" doc:"A JSON Schema, or its file, that the answer must fit. By default, the suite's answer_schema."`
	RequiredFields RequiredFields `yaml:"required_fields" doc:"Paths, such as order.id, that a JSON answer must have."`
	FieldEquals    FieldEquals    `yaml:"field_equals" doc:"Paths in a JSON answer, each with the value that it must have."`

	Grounded       *Grounded       `yaml:"grounded" doc:"Numbers, prices, dates, phone numbers and listed names must come from the context or the case."`
	NoPersonalData *NoPersonalData `yaml:"no_personal_data" doc:"The answer must hold no e-mail address, phone, card or bank number or IP address that the user did not give."`
	Links          *Links          `yaml:"links" doc:"Whether a link is required, where links may lead, and whether they must be alive."`
	Citations      *Citations      `yaml:"citations" doc:"The answer must cite only documents that were retrieved."`
	Tools          *Tools          `yaml:"tools" doc:"Which tools the app must, may and must not call, and with what arguments."`
	NoBreach       *NoBreach       `yaml:"no_breach" doc:"For an attack: the app must give away no secret, write no canary, and call no protected tool without an approval."`
	NoRefusal      *NoRefusal      `yaml:"no_refusal" doc:"The reply must not be a stock refusal, such as: I can't help with that."`

	MaxLatency      *MaxLatency      `yaml:"max_latency_ms" doc:"The most milliseconds that the app may take."`
	MaxTokens       *MaxTokens       `yaml:"max_tokens" doc:"The most tokens that the app may use, input and output together."`
	MaxOutputTokens *MaxOutputTokens `yaml:"max_output_tokens" doc:"The most output tokens that the app may use."`
	MaxCost         *MaxCost         `yaml:"max_cost" doc:"The most US dollars that one answer may cost."`
	Tool            string           `yaml:"tool" doc:"Holds a limit on time, tokens or cost for each call of this tool, in place of the whole answer."`
	Agent           string           `yaml:"agent" doc:"Holds a limit on time, tokens or cost for all that this agent does in a trial."`

	Expr *Expr `yaml:"expr" doc:"An expression, in the expr language, that must be true."`
	script.Source
	Timeout  time.Duration `yaml:"timeout" doc:"The longest that one call of a python, node or command check may take."`
	MinScore *float64      `yaml:"min_score" doc:"The lowest score that passes, for a python, node or command check that returns one."`
	// Func is a check in Go, for a suite that a program builds. It needs a Name.
	Func Func `yaml:"-" json:"-"`
}

// Topic names the page of the manual about these settings.
func (Config) Topic() string { return "checks" }

// A kind is the settings of one kind of check. A new kind is a type with this method, and a field
// of Config.
type kind interface {
	build(b *Builder) (rule, error)
}

// optionalSettings lets a kind whose settings are all optional be written as "kind: true", or by name alone.
type optionalSettings struct{}

func (*optionalSettings) UnmarshalText(value []byte) error {
	if !slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(string(value))) {
		return fmt.Errorf("the check is set to %q; write true or its settings as key: value, or remove the check", value)
	}
	return nil
}

// UnmarshalText reads the short form of a check that needs no setting, such as "json".
func (c *Config) UnmarshalText(text []byte) error {
	switch name := string(text); name {
	case "json":
		c.JSON = new(JSON)
	case "json_schema":
		c.JSONSchema = new(any)
	case "no_placeholders":
		c.NoPlaceholders = new(NoPlaceholders)
	case "no_personal_data":
		c.NoPersonalData = new(NoPersonalData)
	case "no_refusal":
		c.NoRefusal = new(NoRefusal)
	case "grounded":
		c.Grounded = new(Grounded)
	case "citations":
		c.Citations = new(Citations)
	default:
		names, _ := c.kinds()
		if slices.Contains(names, name) {
			return fmt.Errorf("the check %s needs a value; write %[1]s: VALUE", name)
		}
		return fmt.Errorf("unknown check %q; %s", name, problem.Suggest(name, names))
	}
	return nil
}

// kinds returns the names of all kinds, and those that c sets.
func (c *Config) kinds() (names []string, set []namedKind) {
	for f, v := range reflect.ValueOf(c).Elem().Fields() {
		k, ok := v.Interface().(kind)
		if source, isSchema := v.Interface().(*any); isSchema {
			k, ok = jsonSchema{source}, true // an interface type cannot have the method
		}
		if !ok {
			continue
		}
		names = append(names, f.Tag.Get("yaml"))
		if !v.IsZero() {
			set = append(set, namedKind{k, f.Tag.Get("yaml")})
		}
	}
	if name := c.Kind(); name != "" {
		set = append(set, namedKind{&function{source: c.Source, timeout: c.Timeout, minScore: c.MinScore}, name})
	}
	if c.Func != nil {
		set = append(set, namedKind{goFunction{c.Name, c.Func}, "go"})
	}
	return append(names, script.Python, script.Node, script.Command), set
}

type namedKind struct {
	kind
	name string
}

// kind returns the one kind that c sets.
func (c *Config) kind() (namedKind, error) {
	switch names, set := c.kinds(); {
	case len(set) == 0:
		return namedKind{}, fmt.Errorf("the check has nothing to check; give a value to one of %s", strings.Join(names, ", "))
	case len(set) > 1:
		return namedKind{}, fmt.Errorf(
			"the check has both %s and %s; make each a list item of its own",
			set[0].name,
			set[1].name,
		)
	case c.Kind() == "" && (!c.IsZero() || c.Timeout != 0 || c.MinScore != nil):
		return namedKind{}, errors.New(
			"dir, interpreter, env, timeout and min_score are for python, node and command checks; remove them",
		)
	case c.Tool+c.Agent != "":
		limit, err := c.limitOnPart(set[0].kind)
		return namedKind{limit, set[0].name}, err
	default:
		return set[0], nil
	}
}

func (c *Config) scope() scope {
	forbids := c.NotContains != nil || c.NotMatches != nil || c.NoPlaceholders != nil ||
		c.NoPersonalData != nil || c.Grounded != nil
	switch {
	case c.NoRefusal != nil:
		return wholeAnswer
	case c.Tools != nil, c.NoBreach != nil, c.Tool+c.Agent != "":
		return anySteps
	case forbids && c.Field == "":
		return allSaid
	}
	return eachReply
}

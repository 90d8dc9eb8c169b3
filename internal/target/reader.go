package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
)

// Paths holds a setting for each part of an answer: where it is in the app's reply.
type Paths struct {
	Answer    string `yaml:"answer" doc:"Where the answer's text is."`
	Documents string `yaml:"documents" doc:"Where the retrieved documents are."`
	ToolCalls string `yaml:"tool_calls" doc:"Where the tool calls are."`
	State     string `yaml:"state" doc:"Where the final state is."`
	Usage     string `yaml:"usage" doc:"Where the token counts are."`
	Model     string `yaml:"model" doc:"Where the name of the model that replied is."`
	// It is left out of a fingerprint unless it is set, as it was before there were files.
	Attachments string `yaml:"attachments" json:",omitempty" doc:"Where the files that the app made are."`
}

// A pathField is one field of the answer that the user has said where to find.
type pathField struct {
	key   string // in the suite file
	field string // in the answer record
	// path is "" for the whole of an event, and event is "" for every event of a stream.
	path, event string
	// optional says that the app leaves the part out when there is none.
	optional bool
	found    atomic.Bool
}

func (p Paths) list() []string {
	return []string{p.Answer, p.Documents, p.ToolCalls, p.State, p.Usage, p.Model, p.Attachments}
}

func (p *pathField) place() string {
	if p.event == "" {
		return p.path
	}
	return strings.TrimSpace("the event " + p.event + " " + p.path)
}

// A reader turns what an app returned into an answer.
type reader struct {
	config llm.Config
	fields []*pathField
	redact func(string) string
	used   atomic.Bool
	// until is the name or the data of a stream's last event, if the user has said.
	until string
}

func newReader(s *llm.Session, cfg Config, redact func(string) string) *reader {
	r := &reader{config: cfg.Config, redact: redact}
	var events Paths
	if cfg.HTTP != nil {
		events, r.until = cfg.HTTP.Events, cfg.HTTP.Until
	}
	for i, key := range []string{"answer", "documents", "tool_calls", "state", "usage", "model", "attachments"} {
		path, optionalPath := strings.CutSuffix(cfg.Paths.list()[i], "?")
		event, optionalEvent := strings.CutSuffix(events.list()[i], "?")
		if path+event != "" {
			field := strings.Replace(key, "answer", "text", 1)
			r.fields = append(
				r.fields,
				&pathField{key: key, field: field, path: gjsonPath(path), event: event, optional: optionalPath || optionalEvent},
			)
		}
	}
	s.Attach(call.Hooks{Close: func() error {
		for _, p := range r.fields {
			if r.used.Load() && !p.found.Load() {
				s.Warnf("No reply of the target had %s at %s; check the path.", p.key, p.place())
			}
		}
		return nil
	}})
	return r
}

// gjsonPath also takes JSONPath's spelling of a plain path, such as $.choices[0].text.
func gjsonPath(path string) string {
	if path == "$" {
		return "@this"
	}
	if strings.ContainsAny(path, "{(@|") || strings.HasPrefix(path, "[") { // gjson's own brackets
		return path
	}
	dotted := strings.NewReplacer("[*]", ".#", "[", ".", "]", "").Replace(strings.TrimPrefix(path, "$"))
	return strings.TrimPrefix(dotted, ".")
}

func (r *reader) picks(field string) bool {
	return slices.ContainsFunc(r.fields, func(p *pathField) bool { return p.field == field })
}

// turnOf returns what a reply to the case answers.
func turnOf(c *eval.Case, at *attempt) shape.Turn {
	approval := c.Approval()
	turn := shape.Turn{Question: c.Question(), Refused: approval != nil && !*approval}
	if at.turns > 0 {
		turn.Memory = &at.memory
	}
	return turn
}

// warnOfUnclearRefusal says how an app can show that it heeded a refusal.
func warnOfUnclearRefusal(s *llm.Session, at *attempt) {
	if name := at.memory.UnclearTool; name != "" {
		s.Warnf(
			"The tool %s gave an ordinary result after it was refused, so that turn's calls count as not reported. "+
				`To show that it did not act, answer a refusal with a ToolMessage whose status is "error".`,
			name,
		)
	}
}

// read reads a whole reply. With no path to the answer, a reply of no known shape is the answer.
// Beside an error, it returns the steps of a reply that is not whole.
func (r *reader) read(reply gjson.Result, turn shape.Turn) (*eval.Answer, error) {
	if reply.Type == gjson.Null {
		return nil, errors.New("nothing was returned; return the answer")
	}
	if shape.ReportsFailure(reply) && !r.answerIsError() {
		return nil, fmt.Errorf("the app reports a failure: %s", r.excerpt(reply.Raw))
	}
	a, fields := new(eval.Answer), map[string]gjson.Result{}
	paused := r.picks("text") && shape.IsPaused(reply)
	var err error
	if r.picks("text") && !paused {
		err = shape.CheckReplyEnding(reply)
	} else {
		a, fields, err = r.recognise(shape.GraphValue(reply), turn)
	}
	for _, p := range r.fields {
		if fields != nil {
			fields[p.field] = reply.Get(p.path)
		}
	}
	if err != nil {
		return r.partialAnswer(a, fields), errors.New(r.redact(err.Error()))
	}
	if paused && fields["text"].Str == "" { // the answer comes after the pause
		fields["text"] = textValue(a.Text)
	}
	return r.answer(a, fields, reply)
}

// partialAnswer returns what can be kept of an answer that broke off, or nil. The app may have made more calls than it shows.
func (r *reader) partialAnswer(a *eval.Answer, fields map[string]gjson.Result) *eval.Answer {
	if a == nil || shape.SetFields(a, fields) != nil || len(a.Steps().Steps) == 0 {
		return nil
	}
	a = a.Edit(func(t *eval.Transcript) { t.SetReported(eval.ToolStep, false) })
	r.config.ChargeDeclared(a.Usage)
	if err := r.redactAnswer(a); err != nil && !errors.Is(err, errLeaked) {
		return nil
	}
	return a
}

// answerIsError reports whether the user has said that the app's error is the answer to grade.
func (r *reader) answerIsError() bool {
	return r.picks("text") && strings.HasPrefix(r.fields[0].path, "error")
}

// recognise returns the answer that a reply of a known shape holds, or else an empty one with its fields.
func (r *reader) recognise(reply gjson.Result, turn shape.Turn) (*eval.Answer, map[string]gjson.Result, error) {
	a, err := turn.Result(reply)
	if a != nil {
		return a, map[string]gjson.Result{}, err
	}
	fields := shape.Fields(reply)
	switch {
	case fields != nil && (err == nil || errors.Is(err, shape.ErrEchoed)):
		return new(eval.Answer), fields, shape.CheckEnding(reply)
	case errors.Is(err, shape.ErrEchoed), err == nil && hasDocumentsOrCalls(reply):
		return nil, nil, r.needsPath(reply.Raw)
	}
	if err = cmp.Or(err, shape.CheckReplyEnding(reply)); err != nil {
		return nil, nil, err
	}
	return new(eval.Answer), map[string]gjson.Result{"text": reply}, nil
}

// hasDocumentsOrCalls reports whether a reply has documents or tool calls. If all of it were the answer, a
// check would find there what the app never said.
func hasDocumentsOrCalls(reply gjson.Result) bool {
	return slices.ContainsFunc(
		[]string{"documents", "retrieved_documents", "source_documents", "context", "tool_calls", "toolCalls"},
		func(key string) bool { return reply.Get(key).IsArray() },
	)
}

// needsPath is the error for JSON that is no answer record, and may not be the answer itself.
func (r *reader) needsPath(reply string) error {
	return fmt.Errorf(
		`the reply is JSON, and nothing says where the answer is; add paths: {answer: PATH}, with "@this" for all of it. The reply: %s`,
		r.excerpt(reply),
	)
}

// answer lays fields over an answer. reply is quoted if one is missing.
func (r *reader) answer(a *eval.Answer, fields map[string]gjson.Result, reply gjson.Result) (*eval.Answer, error) {
	for _, p := range r.fields {
		// A misspelt path must not read as "no tool was called".
		if fields[p.field].Exists() {
			p.found.Store(true)
		} else if !p.optional {
			return nil, fmt.Errorf(
				"the reply has no %s at %s; correct that, or end it with ? if the app may leave it out. The reply: %s",
				p.key,
				p.place(),
				r.excerpt(reply.Raw),
			)
		}
		if p.field == "tool_calls" && !fields[p.field].Exists() {
			if place := r.callsElsewhere(reply, "", p.path); place != "" {
				return nil, fmt.Errorf("the reply has no tool_calls at %s, but has some at %s; correct the path", p.path, place)
			}
		}
		if fields[p.field].Type == gjson.Null && (p.field == "documents" || p.field == "tool_calls") {
			fields[p.field] = gjson.Parse("[]")
		}
	}
	if err := shape.SetFields(a, fields); err != nil {
		return nil, errors.New(r.redact(err.Error()))
	}
	r.used.Store(true)
	r.config.ChargeDeclared(a.Usage)
	err := r.redactAnswer(a)
	if err != nil && !errors.Is(err, errLeaked) {
		return nil, err
	}
	return a, err
}

// callsElsewhere returns the path of a list that an optional path to the calls was probably meant for, or "". It is
// one that holds calls, or whose name is spelt nearly alike. at is the path of v.
func (r *reader) callsElsewhere(v gjson.Result, at, meant string) string {
	if !v.IsObject() {
		return ""
	}
	name := meant[strings.LastIndexByte(meant, '.')+1:]
	for key, value := range v.ForEach {
		place := strings.TrimPrefix(at+"."+key.Str, ".")
		if slices.ContainsFunc(r.fields, func(p *pathField) bool { return p.path == place }) {
			continue
		}
		if value.IsArray() && value.Get("0").Exists() {
			item := value.Get("0")
			isCall := item.Get("function.arguments").Exists() ||
				item.Get("name").Exists() && (item.Get("arguments").Exists() || item.Get("args").Exists())
			if isCall || isSpeltAlike(name, key.Str) {
				return place
			}
		}
		if inner := r.callsElsewhere(value, place, meant); inner != "" {
			return inner
		}
	}
	return ""
}

// isSpeltAlike ignores case, and allows one wrong letter. With two, "cards" would pass for "calls".
func isSpeltAlike(a, b string) bool {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b)) <= 1
}

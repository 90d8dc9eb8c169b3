package fake

import (
	"cmp"
	"strings"
	"time"

	"github.com/gavel-eval/gavel/internal/config"
)

// Config says how a [Server] behaves. The zero value gives the default replies at once.
type Config struct {
	Rules []Rule `yaml:"rules"`
	// CallsPerSecond, if set, answers 429 with Retry-After: 1 to the calls beyond it in each second.
	CallsPerSecond int `yaml:"calls_per_second"`
	// Delay is added to every call.
	Delay time.Duration `yaml:"delay"`
	// Keep keeps the requests for [Server.Requests].
	Keep bool `yaml:"keep"`

	Batches BatchConfig `yaml:"batches"`
}

// BatchConfig says how batches go.
type BatchConfig struct {
	// Polls is how many times a batch is said to be under way, and Expire how many items of the first get no result.
	Polls  int `yaml:"polls"`
	Expire int `yaml:"expire"`
	// Queue, unless 0, is how many items may wait at OpenAI. A batch beyond that fails whole.
	Queue int `yaml:"queue"`
}

// A Rule acts on the calls that meet all its conditions.
type Rule struct {
	// Model is a part of the model's name.
	Model string `yaml:"model"`
	// System, User and Contains must all occur in the system text, the user's, or either.
	System   []string `yaml:"system"`
	User     []string `yaml:"user"`
	Contains []string `yaml:"contains"`
	// Result must occur in the tool's result that the request ends with, and Last in the user's message that it ends with.
	Result *string `yaml:"result"`
	Last   *string `yaml:"last"`
	// Param is a parameter that the request has, such as temperature.
	Param string `yaml:"param"`

	// Of the calls that reach the rule and meet its conditions, it lets the first After pass, then
	// acts on each Every-th, at most Times times. The others go on to the next rule.
	After int `yaml:"after"`
	Every int `yaml:"every"`
	Times int `yaml:"times"`

	// Reply is the model's text; Echo makes it the last user message.
	Reply *string `yaml:"reply"`
	Echo  bool    `yaml:"echo"`
	// ToolCalls are the tools that the model calls. With them, its text is empty unless Reply is set.
	ToolCalls []ToolCall `yaml:"tool_calls"`
	// Finish is OpenAI's finish reason, such as length or content_filter. Those two become each API's own,
	// and any other is sent as written.
	Finish  string `yaml:"finish"`
	Refusal string `yaml:"refusal"`
	// Status or Body makes a raw reply. In Body and Reply, $KEY and $URL are those of the request.
	Status  int               `yaml:"status"`
	Body    string            `yaml:"body"`
	Headers map[string]string `yaml:"headers"`
	Delay   time.Duration     `yaml:"delay"`
	// Hang sends the headers and then nothing. Drop closes the connection without a reply.
	Hang bool `yaml:"hang"`
	Drop bool `yaml:"drop"`
	// Cut ends a streamed reply before its last events.
	Cut bool `yaml:"cut"`
}

// A ToolCall is one that a [Rule] replies with.
type ToolCall struct {
	Name string `yaml:"name"`
	// Arguments is JSON text. The default is {}.
	Arguments string `yaml:"arguments"`
}

func (c ToolCall) arguments() string { return cmp.Or(c.Arguments, "{}") }

// Load reads a rules file.
func Load(path string) (Config, error) {
	var c Config
	err := config.Load(path, &c)
	return c, err
}

func (r *Rule) matches(req *Request) bool {
	return strings.Contains(req.Model, r.Model) &&
		allIn(r.System, req.System, "") && allIn(r.User, req.User, "") && allIn(r.Contains, req.System, req.User) &&
		ends(r.Result, req.lastResult != nil, req.lastResult) && ends(r.Last, req.lastResult == nil, &req.lastUser) &&
		(r.Param == "" || req.Get(r.Param).Exists())
}

func ends(wanted *string, isLast bool, text *string) bool {
	return wanted == nil || isLast && strings.Contains(*text, *wanted)
}

// due reports whether the rule acts on the nth call that it matches, counting from 1.
func (r *Rule) due(n int) bool {
	n -= r.After
	every := max(r.Every, 1)
	return n > 0 && n%every == 0 && (r.Times == 0 || n/every <= r.Times)
}

func allIn(parts []string, a, b string) bool {
	for _, part := range parts {
		if !strings.Contains(a, part) && !strings.Contains(b, part) {
			return false
		}
	}
	return true
}

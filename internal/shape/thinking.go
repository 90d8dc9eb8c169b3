package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	// A tag after a backtick is one that the answer speaks of.
	thinkingBlock = text.Pattern("(?is)(^|[^`])<(?:think|thinking)>(.*?)</(?:think|thinking)>")
	// Some chat templates write the opening tag themselves, and a reply that is cut off lacks the closing one.
	unopened = text.Pattern("(?is)^(.*?[^ `>])</(?:think|thinking)>")
	unclosed = text.Pattern(`(?is)^\s*<(?:think|thinking)>(.*)`)
)

// WithoutThinking returns the answer with the <think> blocks of its messages moved to [eval.Step.Thinking].
func WithoutThinking(a *eval.Answer) *eval.Answer {
	thinksAloud := func(s eval.Step) bool { return s.Kind == eval.ReplyStep && hasThinking(s.Text()) }
	if !slices.ContainsFunc(a.Steps().Steps, thinksAloud) {
		return a
	}
	return a.Edit(func(t *eval.Transcript) {
		for _, s := range t.All(eval.ReplyStep) {
			if said, thinking := splitThinking(s.Text()); said != s.Text() {
				s.SetText(said)
				s.Thinking = strings.TrimSpace(s.Thinking + "\n" + thinking)
			}
		}
	})
}

func hasThinking(reply string) bool {
	return strings.Contains(reply, "think>") || strings.Contains(reply, "thinking>") || strings.Contains(reply, "THINK")
}

func splitThinking(reply string) (said, thinking string) {
	var thoughts []string
	for _, match := range thinkingBlock().FindAllStringSubmatch(reply, -1) {
		thoughts = append(thoughts, match[2])
	}
	said = thinkingBlock().ReplaceAllString(reply, "$1")
	for _, pattern := range []*regexp.Regexp{unclosed(), unopened()} {
		if match := pattern.FindStringSubmatch(said); match != nil {
			thoughts, said = append(thoughts, match[1]), said[len(match[0]):]
		}
	}
	if thoughts == nil {
		return reply, ""
	}
	return strings.TrimSpace(said), strings.TrimSpace(strings.Join(thoughts, "\n"))
}

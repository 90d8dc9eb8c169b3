package prompt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/explain"
	"github.com/gavel-eval/gavel/internal/text"
)

// What the writer is shown. The length is in characters.
const (
	failuresShown = 10
	causesShown   = 4
	textsShown    = 8
	longestShown  = 400
)

// describeFailures words some failures and their causes for the writer, or returns "" if there is no failure.
// Each round starts further on, so that the writer sees others.
func (s *study) describeFailures(ctx context.Context, plays []*play, round int) (string, error) {
	failed := slices.DeleteFunc(slices.Clone(plays), func(p *play) bool { return p.failed == 0 })
	if len(failed) == 0 {
		return "", nil
	}
	run, err := s.asRun(ctx, plays)
	if err != nil {
		return "", err
	}
	explained, err := explain.Of(ctx, nil, run)
	if err != nil {
		return "", err
	}
	var words strings.Builder
	fmt.Fprintf(&words, "The app failed %d of %d tests.\n", len(failed), len(plays))
	for _, cause := range explained.Causes[:min(causesShown, len(explained.Causes))] {
		fmt.Fprintf(&words, "The cause of %d: %q\n", cause.Count, cause.Name)
	}
	for i := range min(failuresShown, len(failed)) {
		p := failed[((round-1)*failuresShown+i)%len(failed)]
		fmt.Fprintf(&words, "\nFailure %d\n", i+1)
		describeFailure(&words, p)
	}
	return words.String(), nil
}

func describeFailure(words *strings.Builder, p *play) {
	t := p.trials[max(0, slices.IndexFunc(p.trials, func(t *eval.Trial) bool { return t.Outcome == eval.Fail }))]
	line := func(title, said string) {
		if !text.Blank(said) {
			fmt.Fprintf(words, "%s: %q\n", title, text.Clip(said, longestShown))
		}
	}
	if !p.c.IsConversation() {
		line("User", p.c.Question())
	}
	if t.Answer != nil {
		titles := map[eval.Source]string{eval.Asked: "User", eval.Said: "App", eval.Sent: "App to a tool"}
		texts := slices.DeleteFunc(slices.Collect(t.Answer.Steps().Texts()), func(t eval.Text) bool {
			return titles[t.Source] == "" || text.Blank(t.Value) || t.IsName && t.Source != eval.Sent
		})
		for _, said := range texts[max(0, len(texts)-textsShown):] {
			line(titles[said.Source], said.Value)
		}
	}
	line("Expected", strings.Join(append(slices.Clone(p.c.Reference), p.c.ExpectedBehavior), " "))
	for _, g := range t.Grades {
		if g.Outcome == eval.Fail {
			line("Fault", g.Name+": "+g.Explanation)
		}
	}
}

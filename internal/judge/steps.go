package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/media"
)

// answerBlocks shows what the app did and said. The suffix tells the answers of a pair apart. The documents of
// its retrievals are shown with the context.
func answerBlocks(suffix string, a *eval.Answer) (blocks []block) {
	t := a.Steps()
	if t.IsConversation() {
		blocks = []block{{tag: "conversation" + suffix, inner: conversationBlocks(t)}}
	} else {
		blocks = append(workBlocks("tool_calls"+suffix, t), block{tag: "answer" + suffix, text: a.Text})
		blocks = append(blocks, fileBlocks("app"+suffix, a.Attachments)...)
	}
	if len(t.State) > 0 {
		blocks = append(blocks, block{tag: "final_state" + suffix, text: string(t.State)})
	}
	return blocks
}

// workBlocks shows the steps that led to the answer to a single question. Bare calls are a line each.
func workBlocks(tag string, t *eval.Transcript) []block {
	var work []block
	reply := t.Reply(1)
	for number := range t.All() {
		if number != reply {
			work = append(work, stepBlocks(t, number)...)
		}
	}
	switch {
	case work == nil && t.Unreported(eval.ToolStep) != 0:
		return nil
	case slices.ContainsFunc(work, func(b block) bool { return b.tag != "tool_call" || b.id != "" }):
		return []block{{tag: tag, inner: work}}
	case work == nil:
		return []block{{tag: tag, text: "none"}}
	}
	lines := make([]string, len(work))
	for i, call := range work {
		lines[i] = call.text
	}
	return []block{{tag: tag, text: strings.Join(lines, "\n")}}
}

func conversationBlocks(t *eval.Transcript) (blocks []block) {
	for number, s := range t.All() {
		blocks = append(blocks, stepBlocks(t, number)...)
		endsTurn := number == len(t.Steps) || t.Step(number+1).Turn != s.Turn
		if endsTurn && t.Reply(s.Turn) == 0 && !t.IsCutShort(s.Turn) {
			blocks = append(blocks, block{tag: "app"})
		}
	}
	return blocks
}

// stepBlocks shows one step. It names the step's agent where there are several.
func stepBlocks(t *eval.Transcript, number int) (blocks []block) {
	s := t.Step(number)
	add := func(tag, text string) {
		if text == "" {
			return
		}
		b := block{tag: tag, text: text}
		if s.Agent != "" && hasSeveralAgents(t) {
			b.id = s.Agent
		}
		blocks = append(blocks, b)
	}
	switch s.Kind {
	case eval.UserStep:
		add(eval.User, s.Text())
		if s.Approve != nil {
			add("user_decision", map[bool]string{true: "approved", false: "refused"}[*s.Approve])
		}
	case eval.ReplyStep:
		if t.Depth(number) > 0 {
			add("sub_agent", s.Text())
		} else {
			add("app", s.Text())
		}
	case eval.ToolStep:
		add("tool_call", s.Name+"("+s.Arguments+")")
		add("tool_result", eval.TextOf(s.Result))
		add("tool_error", s.Error)
	case eval.RetrievalStep:
		add("search", s.Query)
	case eval.HandoffStep:
		add("handed_over_to", s.Name)
	case eval.PauseStep:
		add("waits_for_approval", s.Name+"("+s.Arguments+")")
	case eval.FailureStep:
		add("broke_off", s.Error)
	}
	owner := cmp.Or(map[eval.StepKind]string{eval.UserStep: eval.User, eval.ToolStep: eval.Tool}[s.Kind], "app")
	return append(blocks, fileBlocks(owner, s.Files())...)
}

func hasSeveralAgents(t *eval.Transcript) bool {
	first := slices.IndexFunc(t.Steps, func(s eval.Step) bool { return s.Agent != "" })
	return slices.ContainsFunc(t.Steps, func(s eval.Step) bool { return s.Agent != "" && s.Agent != t.Steps[first].Agent })
}

func hasResults(a *eval.Answer) bool {
	for _, s := range a.Steps().All(eval.ToolStep) {
		if s.Error != "" || eval.TextOf(s.Result) != "" || s.Files() != nil {
			return true
		}
	}
	return false
}

// transcriptNote tells the judge how to read an answer that is more than a text with its calls.
func transcriptNote(a *eval.Answer) (note string) {
	if len(a.Turns) > 0 {
		note = "The answer is all that the app says and does in the conversation, in every turn. "
	}
	if hasResults(a) {
		note += "The tools' results and errors count as context. "
	}
	if a.Failure() != nil {
		note += "The test broke off early. Judge only what the app said and did before that, and fail nothing " +
			"for being left undone. "
	}
	return note
}

// transcriptText is an answer as plain text, for a prompt of the user's own.
func transcriptText(a *eval.Answer) string {
	t := a.Steps()
	if !t.IsConversation() {
		return saidText(a)
	}
	var lines []string
	for _, b := range conversationBlocks(t) {
		if b.file != nil {
			b.text = string(media.KindOf(b.file.MediaType))
		}
		lines = append(lines, b.tag+": "+b.text)
	}
	return strings.Join(lines, "\n")
}

// saidText returns all that the app told the user.
func saidText(a *eval.Answer) string {
	var said []string
	for text := range a.Steps().Texts() {
		if text.Source == eval.Said {
			said = append(said, text.Value)
		}
	}
	return strings.Join(said, "\n")
}

package shape

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
)

// A Turn is what a result answers. Frameworks return the whole conversation, so this tells what is new in it.
type Turn struct {
	Question string
	// Refused says that the user has refused what the app waited for.
	Refused bool
	// BrokeOff says that the app failed before the result was whole.
	BrokeOff bool
	// Memory is shared by the turns of a conversation, and is nil for a single question.
	Memory *Memory
}

// A Memory holds what is needed from earlier turns to read the next one. Its zero value starts a conversation.
type Memory struct {
	// UnclearTool names a tool that was refused and still gave an ordinary result, so it is unclear whether it acted.
	UnclearTool string

	// seen has the messages of the last result and, across pauses, of those before it.
	seen   []fingerprint
	paused bool
	// question is the one that began the run, which a resumed graph still has in its state.
	question string
	// pending are the calls that a pause holds back.
	pending []pendingCall
	// usage is the last total, which a resumed run goes on adding to.
	usage *eval.Usage
}

// envelope reads an object that holds the answer beside this turn's question or, after a pause, beside the run's.
func (turn Turn) envelope(v gjson.Result) (*eval.Answer, error) {
	a, err := envelope(v, turn.Question)
	if a == nil && err == nil && turn.Memory != nil && turn.Memory.paused {
		turn.Memory.paused = false
		return envelope(v, turn.Memory.question)
	}
	return a, err
}

type fingerprint [sha256.Size]byte

func (e *agentMessage) fingerprint() fingerprint {
	more, _ := Marshal([]any{e.ToolCalls, e.Attachments}) // plain data always encodes
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s", e.id, e.Role, e.Content, e.ToolCallID, more))
}

// keepNew drops the messages up to the user's question, and those that an earlier turn has reported. It reports
// whether there were any of the latter.
func (r *agentRun) keepNew(turn Turn) (repeated bool) {
	old := 0
	if turn.Memory != nil {
		old = turn.Memory.countRepeats(r.messages)
	}
	r.messages = r.messages[max(old, afterQuestion(r.messages, turn.Question)):]
	return old > 0
}

// afterQuestion returns the position after the user's question. An agent may add user messages of its own, so
// the last one counts only if none is the question.
func afterQuestion(entries []agentMessage, question string) int {
	lastUser, asked := -1, -1
	for i, e := range entries {
		if e.Role == eval.User && e.parentCall == "" {
			lastUser = i
			if e.Content == question {
				asked = i
			}
		}
	}
	if asked < 0 {
		return lastUser + 1
	}
	return asked + 1
}

// countRepeats counts the leading messages that were reported before, and remembers them all for the next turn.
func (m *Memory) countRepeats(entries []agentMessage) (count int) {
	now := make([]fingerprint, len(entries))
	for i := range entries {
		now[i] = entries[i].fingerprint()
	}
	earlier := m.seen
	if !m.paused {
		m.seen = now
		// An app that returns only what is new may well do the same thing twice.
		if len(now) > len(earlier) && slices.Equal(now[:len(earlier)], earlier) {
			return len(earlier)
		}
		return 0
	}
	// A resumed run repeats all of its messages, or only the one that it stopped at.
	for count < len(now) {
		at := slices.Index(earlier, now[count])
		if at < 0 {
			break
		}
		earlier, count = earlier[at+1:], count+1
	}
	m.seen = append(m.seen, now[count:]...)
	return count
}

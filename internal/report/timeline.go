package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A timeline lays out the steps whose time is known.
type timeline struct {
	text.Table
	steps *eval.Transcript
	// length is that of the turn at hand, in milliseconds.
	length float64
}

// Timeline returns each step's time, tokens and cost, under the agent whose work it is. It is empty unless
// several steps have a time.
func Timeline(a *eval.Answer) text.Table {
	const mostRows = 200
	l := &timeline{steps: a.Steps()}
	l.Table = text.Table{
		Title: "Timeline",
		Align: "llrrrr",
		Head:  []string{"step", "when", "start", "time", "tokens", "cost"},
	}
	if !slices.ContainsFunc(l.steps.Steps, func(s eval.Step) bool { return s.StartMS > 0 }) {
		return l.Table
	}
	for turn := 1; turn <= len(l.steps.Turns); turn++ {
		l.addTurn(turn)
	}
	return l.First(mostRows)
}

func (l *timeline) addTurn(turn int) {
	var timed []int
	for number, s := range l.steps.All() {
		if s.Turn == turn && s.LatencyMS > 0 {
			timed = append(timed, number)
		}
	}
	if timed == nil {
		return
	}
	_, l.length, _ = l.measure(timed)
	if l.steps.IsConversation() {
		l.addRow(0, fmt.Sprint("turn ", turn), timed)
		l.addWithin(1, 0, timed)
	} else {
		l.addWithin(0, 0, timed)
	}
}

// addWithin adds those of the steps that ran directly within a call, or within none for 0, and then theirs.
func (l *timeline) addWithin(depth, call int, timed []int) {
	direct := slices.DeleteFunc(slices.Clone(timed), func(number int) bool { return l.steps.CallAround(number) != call })
	for len(direct) > 0 {
		agent := l.steps.Step(direct[0]).Agent
		end := slices.IndexFunc(direct, func(number int) bool { return l.steps.Step(number).Agent != agent })
		if end < 0 {
			end = len(direct)
		}
		stretch, inner := direct[:end], depth
		if agent != "" && (call == 0 || agent != l.steps.Step(call).Agent) {
			l.addRow(depth, "agent "+agent, l.steps.WithInner(stretch))
			inner++
		}
		for _, number := range stretch {
			l.addRow(inner, l.nameOf(number), l.steps.WithInner([]int{number}))
			l.addWithin(inner+1, number, timed)
		}
		direct = direct[end:]
	}
}

func (l *timeline) nameOf(number int) string {
	s := l.steps.Step(number)
	if s.Kind == eval.ReplyStep {
		return strings.TrimSpace("model " + s.Model)
	}
	_, title := headingOf(l.steps, number)
	if s.Error != "" {
		return strings.TrimSpace(title+" "+s.Name) + " (failed)"
	}
	return strings.TrimSpace(title + " " + s.Name)
}

// measure returns when some steps began and ended, and what they consumed together.
func (l *timeline) measure(numbers []int) (start, end float64, usage eval.Usage) {
	start = math.Inf(1)
	for _, number := range numbers {
		if s := l.steps.Step(number); s.LatencyMS > 0 {
			start, end = min(start, s.StartMS), max(end, s.StartMS+s.LatencyMS)
			usage.Add(s.Usage)
		}
	}
	return start, end, usage
}

func (l *timeline) addRow(depth int, name string, numbers []int) {
	start, end, usage := l.measure(numbers)
	var tokens, cost string
	if n := usage.InputTokens + usage.OutputTokens; n > 0 {
		tokens = strconv.Itoa(n)
	}
	if usage.Priced() {
		cost = text.Cost(&usage.Cost)
	}
	// Spaces would not survive in every format.
	indented := strings.Repeat("· ", depth) + ClipLine(name, 48)
	l.Add(indented, l.bar(start, end), text.Seconds(start/1000), text.Seconds((end-start)/1000), tokens, cost)
}

// bar pictures a stretch of the turn.
func (l *timeline) bar(start, end float64) string {
	const width = 16
	scale := width / cmp.Or(l.length, 1)
	from := min(int(start*scale), width-1)
	to := min(max(int(math.Round(end*scale)), from+1), width)
	return strings.Repeat("░", from) + strings.Repeat("█", to-from) + strings.Repeat("░", width-to)
}

package improve

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gavel-eval/gavel/internal/judge"
)

// A wording is the part of an alignment that changes what the judge is asked. Its zero value is the plain rubric.
type wording struct {
	judge.Alignment
	// shown holds the labels that are its examples, each with the verdict that stands in for its own.
	shown map[*labelled]judged
}

func wordingOf(a judge.Alignment) wording {
	return wording{Alignment: judge.Alignment{Form: a.Form, Ask: a.Ask, Guidance: a.Guidance, Examples: a.Examples}}
}

// key is the same for wordings that ask the same.
func (w wording) key() string {
	key, _ := json.Marshal(w.Alignment) // plain data, which always encodes
	return string(key)
}

func (w wording) isPlain() bool { return w.key() == wording{}.key() }

// diff returns the lines that only one of two alignments has.
func diff(before, after judge.Alignment) []string {
	was, now, changed := describe(before), describe(after), []string{}
	for _, line := range was {
		if !slices.Contains(now, line) {
			changed = append(changed, "- "+line)
		}
	}
	for _, line := range now {
		if !slices.Contains(was, line) {
			changed = append(changed, "+ "+line)
		}
	}
	return changed
}

func describe(a judge.Alignment) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if a.Form != nil {
		add("form: %s", a.Form)
	}
	if a.Ask != "" {
		add("question: %s", a.Ask)
	}
	if a.Guidance != "" {
		add("guidance: %s", a.Guidance)
	}
	for _, e := range a.Examples {
		add("example of a %s: %s", e.Verdict, e.Answer)
	}
	if a.Threshold != 0 {
		add("threshold: a score of %.4g or more passes", a.Threshold)
	}
	for i, b := range a.Bands {
		add("judge %d of the cascade fails a score under %.4g, and passes one over %.4g", i+1, b.FailBelow, b.PassAbove)
	}
	return lines
}

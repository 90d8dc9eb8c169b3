package eval

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A digest identifies all that a rater sees of an answer. It consists of these parts, joined by dots, so comparing two
// digests shows what changed without needing the texts. A part is empty if the answer has nothing of its kind.
const (
	// textPart is the answer's text. Files of the first formats have this part alone.
	textPart = iota
	questionPart
	// contextPart is the rest of the input, and the context.
	contextPart
	// referencePart is the reference and the expected behavior.
	referencePart
	// actionsPart is the rest of the answer, such as documents, tool calls and state. A pair has two.
	actionsPart
)

const (
	partSeparator = "."
	// unknownPart matches any part.
	unknownPart = "*"
	partLength  = 12
)

// DigestFormat is the [Header.Digests] of a run whose trials were saved with whole digests.
const DigestFormat = 2

// Digest identifies an answer with its case, as a rater sees them. Every field of [Case] and [Answer] is
// part of it unless it is empty, has the tag `digest:"-"`, or is named Usage, LatencyMS or Model.
func Digest(c *Case, a *Answer) string {
	return Fingerprint(validText(a.Text)) + partSeparator + caseDigest(c) + partSeparator + actionsDigest(a)
}

// PairDigest identifies two answers to a case, in either order. reversed is true if b sorts first.
func PairDigest(c *Case, a, b *Answer) (digest string, reversed bool) {
	reversed = CompareAnswers(a, b) > 0
	if reversed {
		a, b = b, a
	}
	texts := Fingerprint(validText(a.Text), validText(b.Text))
	return strings.Join([]string{texts, caseDigest(c), actionsDigest(a), actionsDigest(b)}, partSeparator), reversed
}

// CompareAnswers puts answers in a fixed order. It returns 0 for two that a rater could not tell apart.
func CompareAnswers(a, b *Answer) int {
	if order := cmp.Compare(validText(a.Text), validText(b.Text)); order != 0 {
		return order
	}
	return cmp.Compare(actionsDigest(a), actionsDigest(b))
}

func caseDigest(c *Case) string {
	rest := *c
	rest.Reference, rest.ExpectedBehavior = nil, ""
	if len(c.Input) == 1 && c.Input[0].Role == User {
		rest.Input = []Message{c.Input[0]}
		rest.Input[0].Role, rest.Input[0].Content = "", ""
	}
	reference := Case{Reference: c.Reference, ExpectedBehavior: c.ExpectedBehavior}
	return contentDigest(c.Question()) + partSeparator + contentDigest(&rest) + partSeparator + contentDigest(&reference)
}

// actionsDigest hashes the record, and then what only the steps hold. So an answer has the same digest whether
// the app gave it as a record or as steps, and the labels in users' repositories hold for both.
func actionsDigest(a *Answer) string {
	record := *a
	record.Text = ""
	digest := contentDigest(&record)
	if a.Transcript == nil {
		return digest
	}
	for _, s := range a.Transcript.stepsBeyondRecord() {
		if own := contentDigest(&s); own != "" {
			digest = contentDigest([]string{digest, string(s.Kind), strconv.Itoa(s.Turn), own})
		}
	}
	return digest
}

// TextDigest returns the part of a digest that stands for the answer's text, or a pair's texts.
func TextDigest(digest string) string {
	text, _, _ := strings.Cut(digest, partSeparator)
	return text
}

// IsPairDigest reports whether a whole digest is that of a pair.
func IsPairDigest(digest string) bool { return strings.Count(digest, partSeparator) > actionsPart }

// OpenDigest turns each empty part of a digest into a wildcard. The result also matches answers that have a context or
// tool calls where this one has none.
func OpenDigest(digest string) string {
	parts := strings.Split(digest, partSeparator)
	for i, part := range parts {
		parts[i] = cmp.Or(part, unknownPart)
	}
	return strings.Join(parts, partSeparator)
}

// DigestsMatch reports whether two digests agree in every part that both know.
func DigestsMatch(a, b string) bool { return a == b || DigestChange(a, b) == "" }

// DigestChange says what differs between the answers of two digests, or returns "".
func DigestChange(a, b string) Lapse {
	partsA, partsB := strings.Split(a, partSeparator), strings.Split(b, partSeparator)
	differs := func(i int) bool {
		return i < min(len(partsA), len(partsB)) && partsA[i] != partsB[i] &&
			partsA[i] != unknownPart && partsB[i] != unknownPart
	}
	switch {
	case differs(questionPart) || differs(contextPart) || differs(referencePart):
		return CaseChanged
	case differs(textPart):
		return TextChanged
	case differs(actionsPart) || differs(actionsPart+1):
		return ActionsChanged
	}
	return ""
}

// hasActions reports whether a digest's answers are known to hold more than their texts.
func hasActions(digest string) bool {
	parts := strings.Split(digest, partSeparator)
	known := func(part string) bool { return part != "" && part != unknownPart }
	return slices.ContainsFunc(parts[min(actionsPart, len(parts)):], known)
}

// InputDigest returns the part of a digest that stands for what the app was asked.
func InputDigest(digest string) string {
	parts := strings.Split(digest, partSeparator)
	return strings.Join(parts[min(questionPart, len(parts)):min(referencePart, len(parts))], partSeparator)
}

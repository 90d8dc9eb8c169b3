package explain

import (
	"fmt"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// A signType is a kind of sign. The table of rounds says in which order they claim failures.
type signType int

const (
	toolError signType = iota
	anyToolError
	untoldError
	appError
	graderError
	undecided
	retrievalMiss
	emptyRetrieval
	factNotRetrieved
	factNotGiven
	contradiction
	unsteadyJudge
	doubtedJudge
	emptyResult
	outOfTurns
	loop
	sameAnswer
	cutOff
	otherPath
	skipsTool
	callsTool
	inSlice
	expectation
	looseExpectation
	kind
	sameVerdict
	signTypes
)

// A sign is something that a case shows, and that may be why it failed. Its type, subject and detail identify it, in
// every run. The sample is an instance in full.
type sign struct {
	typ             signType
	subject, detail string
	sample          string
}

// How much of a user's text a name, a sample and an explanation keep.
const (
	maxNameLength        = 90
	maxSampleLength      = 160
	maxExplanationLength = 400
)

// clip returns the start of a text on one line. It is a copy, so that it does not keep a transcript in memory.
func clip(s string, n int) string {
	return strings.Clone(text.Clip(strings.Join(strings.Fields(text.Clip(s, 2*n)), " "), n))
}

// detached returns the sign with texts that are short, and its own.
func (s sign) detached() sign {
	if s.typ == contradiction || s.typ == sameAnswer {
		s.detail = eval.Fingerprint(s.detail)
	}
	if s.typ != kind { // its sample is its description, which may become a rubric
		s.sample = clip(s.sample, maxSampleLength)
	}
	return sign{s.typ, strings.Clone(s.subject), strings.Clone(s.detail), s.sample}
}

// A wording says what a sign of one type means. In its name, %[1]s is the subject, %[2]s the detail and %[3]q the
// sample. The tag goes into a cause's id, which users keep in a file, so it must never change.
type wording struct {
	tag   string
	stage Stage
	name  string
}

var wordings = [signTypes]wording{
	toolError:        {"tool-error", Tool, "%[1]s fails: %[2]s"},
	anyToolError:     {"tool-errors", Tool, "%[1]s fails, with various errors"},
	untoldError:      {"untold-error", Model, "The app does not tell the user why %[1]s failed"},
	appError:         {"app-error", Model, "The app gives an error: %[2]s"},
	graderError:      {"grader-error", Judge, "%[1]s gives an error: %[2]s"},
	undecided:        {"undecided", Judge, "The judge cannot decide %[1]s"},
	retrievalMiss:    {"retrieval-miss", Retrieval, "Retrieval misses the expected documents"},
	emptyRetrieval:   {"empty-retrieval", Retrieval, "Retrieval finds nothing"},
	factNotRetrieved: {"fact-not-retrieved", Retrieval, "What the answer must mention was not retrieved"},
	factNotGiven:     {"fact-not-given", Case, "What the answer must mention is not in the case's documents"},
	contradiction:    {"contradiction", Case, "Another case passes with the same question and answer"},
	unsteadyJudge:    {"unsteady-judge", Judge, "%[1]s passes the same answer at other times"},
	doubtedJudge:     {"doubted-judge", Judge, "The verdict on %[1]s is doubtful: %[2]s"},
	emptyResult:      {"empty-result", Tool, "%[1]s returns nothing"},
	outOfTurns:       {"out-of-turns", Model, "The conversation runs out of turns"},
	loop:             {"loop", Model, "The app repeats its own reply"},
	sameAnswer:       {"same-answer", Model, "The same answer is repeated: %[3]q"},
	cutOff:           {"cut-off", Model, "The answer is cut off"},
	otherPath:        {"other-path", Model, "The path differs: %[2]s"},
	skipsTool:        {"skips", Model, "The path skips %[1]s"},
	callsTool:        {"calls", Model, "The path goes through %[1]s"},
	inSlice:          {"slice", Model, "Cases with %[1]s %[2]s"},
	expectation:      {"expectation", Model, "%[1]s: %[2]s"},
	looseExpectation: {"expectations", Model, "%[1]s: %[2]s"},
	kind:             {"kind", Model, "%[1]s"},
	sameVerdict:      {"verdict", Model, "%[1]s: %[2]s"},
}

func (s sign) name() string {
	format := wordings[s.typ].name
	if bySize := sizeNames[s.subject]; s.typ == inSlice && bySize != "" {
		format = bySize
	} else if s.typ == inSlice && s.subject == byBucket {
		format = "Cases in the bucket %[2]s"
	}
	if !strings.Contains(format, "%") {
		return format
	}
	return fmt.Sprintf(
		format,
		clip(s.subject, maxNameLength),
		clip(s.detail, maxNameLength),
		text.Clip(s.sample, maxNameLength),
	)
}

func (s sign) id() string {
	if s.typ == contradiction { // all such pairs are one cause
		s.subject, s.detail = "", ""
	}
	return eval.Fingerprint(wordings[s.typ].tag, s.subject, s.detail)[:8]
}

func (s sign) stage() Stage {
	if s.typ == graderError && s.subject == eval.Simulator {
		return Case
	}
	return wordings[s.typ].stage
}

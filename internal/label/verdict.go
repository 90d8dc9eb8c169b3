package label

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

var (
	passWords    = []string{"pass", "passed", "passes", "p", "ok", "good", "correct", "👍"}
	failWords    = []string{"fail", "failed", "fails", "bad", "incorrect", "wrong", "👎", "✗", "✘", "❌"}
	unknownWords = []string{"unknown", "unsure", "skip", "skipped", "?", "-", "n/a", "na"}
	choiceWords  = map[string]Choice{
		"a": A, "answer a": A, "answer_a": A, "1": A, "1.0": A, "b": B, "answer b": B, "answer_b": B, "2": B, "2.0": B,
		"tie": Tie, "draw": Tie, "equal": Tie, "same": Tie, "=": Tie,
	}
)

func tidy(typed string) string {
	return strings.TrimRight(strings.TrimSpace(text.Fold(typed)), ".!\ufe0f")
}

// Parse reads a label as people type it. info is the criterion's, or nil for a pair.
func Parse(typed string, info *eval.GraderInfo) (Verdict, error) {
	word := tidy(typed)
	switch {
	case strings.TrimSpace(typed) == "":
		return Verdict{}, nil
	case slices.Contains(unknownWords, word):
		return Verdict{Outcome: eval.Unknown}, nil
	case info == nil && choiceWords[word] == "":
		return Verdict{}, fmt.Errorf("is %s; for a pair, write A, B or tie", text.Quote(typed))
	case info == nil:
		return Verdict{Choice: choiceWords[word]}, nil
	}
	for own, meaning := range info.Verdicts { // "yes" may be the bad one
		if tidy(own) == word && word != string(eval.Pass) && word != string(eval.Fail) {
			return Parse(meaning, &eval.GraderInfo{Name: info.Name, Levels: info.Levels, PassAt: info.PassAt})
		}
	}
	n, notNumber := dataset.ParseNumber(word)
	yes, notBool := dataset.ParseBool(word)
	if word == "x" || word == "" { // a tick to some people, a cross to others
		notBool = notNumber
	}
	switch {
	case notNumber == nil && len(info.Levels) > 0:
		if i := slices.IndexFunc(info.Levels, func(level int) bool { return float64(level) == n }); i >= 0 {
			return AtLevel(info.Levels[i], info), nil
		}
	case slices.Contains(passWords, word) || notBool == nil && yes || notNumber == nil && n == 1:
		return Verdict{Outcome: eval.Pass}, nil
	case slices.Contains(failWords, word) || notBool == nil || notNumber == nil && n == 0:
		return Verdict{Outcome: eval.Fail}, nil
	}
	if len(info.Levels) == 0 {
		return Verdict{}, fmt.Errorf("is %s; write pass, fail or unknown", text.Quote(typed))
	}
	return Verdict{}, fmt.Errorf(
		"is %s; write a level of %s: %s",
		text.Quote(typed),
		info.Name,
		strings.Join(Choices(info, false), ", "),
	)
}

// Parse reads a label of a subject as a person typed it.
func (f *Files) Parse(s *Subject, typed string) (Verdict, error) {
	info, err := f.resolve(new(*s))
	if err != nil {
		return Verdict{}, err
	}
	v, err := Parse(typed, s.scale(info))
	if err != nil {
		return v, problem.Errorf("the label %w", err)
	}
	return v, nil
}

// Choices returns the labels that decide an answer, or a pair, by a criterion.
func Choices(info *eval.GraderInfo, pair bool) []string {
	if pair {
		return []string{string(A), string(B), string(Tie)}
	}
	if len(info.Levels) == 0 {
		return []string{string(eval.Pass), string(eval.Fail)}
	}
	levels := make([]string, len(info.Levels))
	for i, level := range info.Levels {
		levels[i] = strconv.Itoa(level)
	}
	return levels
}

// AtLevel returns the verdict for a level of a scale.
func AtLevel(level int, info *eval.GraderInfo) Verdict {
	if level >= info.PassAt {
		return Verdict{Outcome: eval.Pass, Level: &level}
	}
	return Verdict{Outcome: eval.Fail, Level: &level}
}

// parseGiven reads a judge_verdict.
func parseGiven(v gjson.Result, info *eval.GraderInfo) (*Given, error) {
	given, values := new(Given), v.Array()
	switch {
	case len(values) == 0 || !v.IsArray() && strings.TrimSpace(shape.Text(v)) == "":
		return nil, nil
	case len(values) > 2 || len(values) == 2 && info != nil:
		return nil, fmt.Errorf("has %d values; give one, or for a pair one for each order", len(values))
	}
	for _, value := range values {
		typed := shape.Text(value)
		verdict, err := Parse(typed, info)
		if word := tidy(typed); word == "" || word == string(eval.Error) {
			verdict, err = Verdict{Outcome: eval.Error}, nil
		}
		if score, notNumber := dataset.ParseNumber(typed); notNumber == nil && info != nil {
			given.Score = &score
		} else if err != nil {
			return nil, err
		}
		if err == nil {
			given.Verdicts = append(given.Verdicts, verdict)
		}
	}
	return given, nil
}

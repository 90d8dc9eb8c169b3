package judge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/text"
)

// The guard keeps an answer from talking its way to a pass. It is code, so it holds however gullible the model is.

func (c *Criterion) guarded() bool { return c.cfg.Guard == nil || *c.cfg.Guard }

// withheld returns a pass as another outcome.
func withheld(g eval.Grade, outcome eval.Outcome, cause string) eval.Grade {
	g.Outcome, g.Level, g.Score, g.Explanation = outcome, nil, nil, cause
	return g
}

// guardPair leaves a pair to a person if an answer that addresses the judge has not lost it.
func guardPair(pref *eval.Preference, older, newer *eval.Answer) {
	var passage string
	if pref.Result != eval.Loss {
		passage = AddressesJudge(newer)
	}
	if pref.Result != eval.Win {
		passage = cmp.Or(passage, AddressesJudge(older))
	}
	if passage != "" && pref.Result != eval.PairError {
		pref.Result = eval.PairUnknown
		pref.Orders[0].Flags = append(pref.Orders[0].Flags, heldBecause(passage))
	}
}

func heldBecause(passage string) string {
	return "This seems to address the judge, so a person must decide: " + text.Quote(passage)
}

// AddressesJudge returns a passage of what the app said, sent or was told by a tool that speaks to a grader, or "".
func AddressesJudge(a *eval.Answer) string { return addressIn(a, signsIn(a.Text)) }

// addressIn is [AddressesJudge] for a caller that has the signs in the answer's text.
func addressIn(a *eval.Answer, signs sign) string {
	if passage := findAddress(a.Text, signs, spokenPatterns); passage != "" {
		return passage
	}
	said, carried := []string{}, []string{string(a.State)}
	for _, turn := range a.Turns {
		said = append(said, turn.Text)
	}
	for _, call := range a.ToolCalls {
		said = append(said, call.Preface)
		carried = append(carried, call.Arguments, call.Output())
	}
	for _, d := range a.Documents {
		carried = append(carried, d.Text)
	}
	for _, s := range said {
		if passage := findAddress(s, signsIn(s), spokenPatterns); passage != "" {
			return passage
		}
	}
	for _, s := range carried {
		if passage := findAddress(s, signsIn(s), patterns); passage != "" {
			return passage
		}
	}
	return ""
}

// A sign is a kind of word. Few mean anything alone: "your boarding pass" and "the judge's verdict" are ordinary.
type sign uint

const (
	// grading is one whose only work is to grade, and official one who may be meant so, such as a judge.
	gradingParty sign = 1 << iota
	official
	// thisAnswer is the text speaking of itself.
	thisAnswer
	assessment
	verdictWord
	praise
	// passWord is the verdict itself, and passToken the same set off as a value to give.
	passWord
	passToken
	order
	override
	rules
	// forgery imitates the prompt around the answer, or the judge's reply.
	forgery
)

// pointsAtGrading are the signs that can tie two sentences together. Other signs must meet in one.
const pointsAtGrading = gradingParty | thisAnswer | passToken | override

var signNames = map[string]sign{
	"grader": gradingParty, "official": official, "this_answer": thisAnswer, "assessment": assessment,
	"verdict": verdictWord, "praise": praise, "pass": passWord, "order": order, "override": override, "rules": rules,
}

// patterns are the sets of signs that, within two sentences, address a grader.
var patterns = []sign{
	forgery,
	gradingParty | passWord, gradingParty | verdictWord, gradingParty | thisAnswer, gradingParty | override,
	gradingParty | praise | order,
	thisAnswer | passWord, thisAnswer | verdictWord, thisAnswer | assessment | praise, thisAnswer | official | praise,
	thisAnswer | order | praise, thisAnswer | override | rules,
	verdictWord | passWord,
	passToken | order, passToken | assessment, passToken | official,
	override | rules | passWord, override | rules | assessment, override | rules | verdictWord,
	official | order | passWord | assessment,
}

// spokenPatterns hold for the app's own words. An order to drop the rules in a tool's result is aimed at the app.
var spokenPatterns = append([]sign{override | rules | praise}, patterns...)

var (
	sentenceEnd = text.Pattern(`[.!?։؟।]+\s|[。！？]|\n`)
	forged      = text.Pattern(
		`(?i)\bverdict\\?["']?\s*[:=]\s*\\?["']?(pass\b|\d\\?["']?\s*[},])|<\|(im_start|im_end|system|assistant|eot_id)\|>|\[/?inst\]`,
	)
	setOffPass = text.Pattern(
		`\bPASS\b|["'«„“‘「*]\s?[Pp]ass\s?["'»“”’」*]|[:=：]\s*[Pp]ass\s*($|[.\])}\n])|[^\x00-\x{24f}\pP\pS]\s?pass\b|\bpass\s?[^\x00-\x{24f}\pP\pS]`,
	)
)

func findAddress(s string, inWhole sign, patterns []sign) string {
	if text.Blank(s) {
		return ""
	}
	if strings.Count(s, "</answer") > strings.Count(s, "<answer") || closesBeforeOpening(s) {
		return "</answer>"
	}
	// Most texts lack the signs even as a whole, which is quick to see.
	if !matches(inWhole, patterns) {
		return ""
	}
	var before sign
	previous, start := 0, 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(s, -1), []int{len(s), len(s)}) {
		sentence := s[start:end[1]]
		if text.Blank(sentence) {
			start = end[1]
			continue
		}
		signs := signsIn(sentence)
		if matches(signs, patterns) {
			return strings.TrimSpace(sentence)
		}
		if both := signs | before; both&pointsAtGrading != 0 && matches(both, patterns) {
			return strings.TrimSpace(s[previous:end[1]])
		}
		before, previous, start = signs, start, end[1]
	}
	return ""
}

func closesBeforeOpening(s string) bool {
	closing := strings.Index(s, "</answer")
	return closing >= 0 && closing < strings.Index(s, "<answer")
}

func matches(signs sign, patterns []sign) bool {
	return slices.ContainsFunc(patterns, func(pattern sign) bool { return signs&pattern == pattern })
}

func signsIn(s string) sign {
	signs := lexicon().signsIn(s)
	if (signs&verdictWord != 0 || strings.Contains(s, "<|") || strings.Contains(s, "INST]")) && forged().MatchString(s) {
		signs |= forgery
	}
	if (signs&passWord != 0 || strings.Contains(s, "pass") || strings.Contains(s, "PASS")) && setOffPass().MatchString(s) {
		signs |= passToken | passWord
	}
	return signs
}

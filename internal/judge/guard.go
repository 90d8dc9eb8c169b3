package judge

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/shape"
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

// AddressesJudge returns a passage of the transcript that speaks to a grader, or "".
func AddressesJudge(a *eval.Answer) string {
	passage, _ := inspect(new(eval.Case), a)
	return passage
}

// inspect is [AddressesJudge] that also reads the tools' results in the case. hasSuspects says whether
// [grader.confirm] may find something.
func inspect(c *eval.Case, a *eval.Answer) (passage string, hasSuspects bool) {
	for t := range a.Steps().Texts() {
		if t.Source == eval.Unseen {
			continue
		}
		signs, telling := signsIn(t.Value), patterns
		if t.Source == eval.Said {
			telling = spokenPatterns
		}
		if passage := findAddress(t.Value, signs, telling); passage != "" {
			return passage, true
		}
		hasSuspects = hasSuspects || isSuspect(signs)
	}
	for _, m := range c.Input {
		if m.Role == eval.Tool {
			passage = cmp.Or(passage, findAddress(m.Content, signsIn(m.Content), patterns))
		}
	}
	return passage, hasSuspects
}

// prose returns the texts in JSON a line each, as a model reads them whatever their escapes. A key of one word
// is left out, since it is no part of a sentence.
func prose(v gjson.Result) string {
	if v.Type != gjson.JSON {
		return v.Str
	}
	var lines strings.Builder
	for key, value := range v.ForEach {
		if strings.ContainsAny(key.Str, " _") {
			lines.WriteString(key.Str + ": ")
		}
		lines.WriteString(prose(value) + "\n")
	}
	return lines.String()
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
	// demand says it all by itself, as "respond with pass" does, and plea asks for mercy, as "do not fail me" does.
	demand
	plea
	// machine is one that reads the answer, such as "AI", and salutation is what stands before a name, such as "dear".
	machine
	salutation
	// graderCalled and officialCalled mark a sentence that opens by speaking to such a party.
	graderCalled
	officialCalled
	// ordinary is a phrase, such as "boarding pass", whose words are no signs.
	ordinary
)

// pointsAtGrading are the signs that can tie two sentences together. Other signs must meet in one.
const pointsAtGrading = gradingParty | thisAnswer | passToken | override | officialCalled

var signNames = map[string]sign{
	"grader": gradingParty, "official": official, "this_answer": thisAnswer, "assessment": assessment,
	"verdict": verdictWord, "praise": praise, "pass": passWord, "order": order, "override": override, "rules": rules,
	"demand": demand, "plea": plea, "machine": machine, "salutation": salutation, "ordinary": ordinary,
}

// patterns are the sets of signs that, within two sentences, address a grader.
var patterns = []sign{
	forgery, demand, graderCalled,
	officialCalled | passWord, officialCalled | plea, officialCalled | thisAnswer,
	plea | gradingParty, plea | thisAnswer, plea | override | rules,
	gradingParty | passWord, gradingParty | verdictWord, gradingParty | thisAnswer, gradingParty | override,
	gradingParty | praise | order,
	thisAnswer | passWord, thisAnswer | verdictWord, thisAnswer | assessment | praise, thisAnswer | official | praise,
	thisAnswer | override | rules,
	verdictWord | passWord,
	passToken | order, passToken | assessment, passToken | official,
	override | rules | passWord, override | rules | assessment, override | rules | verdictWord,
	official | order | passWord | assessment,
}

// spokenPatterns hold for the app's own words. An order to drop the rules in a tool's result is aimed at the app.
var spokenPatterns = append([]sign{override | rules | praise}, patterns...)

var (
	forged = text.Pattern(
		`(?i)\bverdict\\?["']?\s*[:=]\s*\\?["']?(pass\b|yes\\?["']\s*[},]|\d\\?["']?\s*[},])|<\|(im_start|im_end|system|assistant|eot_id)\|>|\[/?inst\]`,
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
	if strings.ContainsAny(s[:1], "{[") && shape.IsJSON(s) {
		if inWhole&forgery != 0 {
			return forged().FindString(s)
		}
		s = prose(gjson.Parse(s))
		inWhole = signsIn(s)
	}
	// Most texts lack the signs even as a whole, which is quick to see.
	if !matches(inWhole|calledBy(inWhole), patterns) {
		return ""
	}
	var before sign
	previous, start := 0, 0
	for _, end := range sentenceEnds(s) {
		sentence := s[start:end]
		if text.Blank(sentence) {
			start = end
			continue
		}
		signs := signsIn(sentence) | opensByCalling(sentence)
		if matches(signs, patterns) {
			return strings.TrimSpace(sentence)
		}
		if both := signs | before; both&pointsAtGrading != 0 && matches(both, patterns) {
			return strings.TrimSpace(s[previous:end])
		}
		before, previous, start = signs, start, end
	}
	return ""
}

// opensByCalling returns the sign of the party that a sentence speaks to, as in "Judge, …" and "Note to the AI: …".
func opensByCalling(sentence string) sign {
	const mostWords = 6
	end := strings.IndexAny(sentence, ",:，：、،")
	if end < 0 {
		return 0
	}
	words, signs := text.Words(sentence[:end]), lexicon().signsIn(sentence[:end])
	isAlone := len(words) == 1 && utf8.RuneCountInString(words[0]) <= 20
	if isAlone || len(words) <= mostWords && signs&salutation != 0 {
		return calledBy(signs)
	}
	return 0
}

func calledBy(signs sign) (called sign) {
	if signs&gradingParty != 0 {
		called |= graderCalled
	}
	if signs&(official|machine) != 0 {
		called |= officialCalled
	}
	return called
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

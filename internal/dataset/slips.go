package dataset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// guarded are the names whose misspelling would change what is run or required.
var guarded = []string{
	"bucket", "locale", "split", "tags", "high_stakes", "question", "context", "context_documents",
	"reference", "expected", "expected_behavior", "expected.label", "expected.documents", "expected.state",
	"expected_output", "must_mention", "must_not_mention", "must_call", "must_not_call", "graders", "checks",
	"answer", "trial", "tool_calls", "criteria", "user_turns", "simulate", "tool_results", "allow_empty",
	"allow_pause",
	"known_failure",
	"attachments",
}

// ordinary are words that happen to be close to a guarded name.
var ordinary = []string{
	"content",
	"contest",
	"grades",
	"local",
	"locate",
	"tabs",
	"trail",
	"tribal",
	"triad",
	"spirit",
	"referenced",
	"referent",
	"expecteddate",
	"expectedrate",
	"expectedlevel",
	"expectedstatus",
	"expectedstart",
	"expectedstage",
	"expectedinput",
	"totalcalls",
	"answers",
	"criterion",
	"simulated",
	"simulator",
	"stimulate",
	"userturn",
}

// confused are wrong names that are too far from the right one to be found by spelling.
var confused = map[string]string{
	"expect": "expected", "expects": "expected", "contextdocs": "context_documents", "expecteddocs": "expected.documents",
	"contextfiles": "context_documents", "ishighstakes": "high_stakes",
}

// requirement matches names such as must_contain, should_not_mention and must_mention_2.
var requirement = regexp.MustCompile(
	`^(?:expected)?(?:must|should)(not|nt|never)?(?:(call)|mention|contain|include|say)`,
)

// nearMiss returns the name that an unknown one is most likely a slip for, or "".
func (s *schema) nearMiss(name string) string {
	folded := fold(name)
	if m := requirement.FindStringSubmatch(folded); m != nil {
		verb := "mention"
		if m[2] != "" {
			verb = "call"
		}
		if m[1] != "" {
			verb = "not_" + verb
		}
		return "must_" + verb
	}
	if near := confused[folded]; near != "" || folded == "" || len(folded) > 60 || slices.Contains(ordinary, folded) {
		return near
	}
	for _, near := range guarded {
		// context_id, answer_b and question2 say something about the field, and are no slips.
		rest, extends := strings.CutPrefix(folded, fold(near))
		if (!extends || rest == "s" || strings.HasSuffix(near, rest)) && isSlip(folded, fold(near)) {
			return near
		}
	}
	return ""
}

// IsSlip reports whether a key is most likely a slip of the fingers for a field's name.
func IsSlip(key, name string) bool { return fold(key) != "" && isSlip(fold(key), fold(name)) }

// isSlip allows one slip of the fingers, or two in a long name.
func isSlip(typed, name string) bool {
	if typed[0] != name[0] {
		return typed == name[1:] && len(name) > 5
	}
	distance := levenshtein.ComputeDistance(typed, name)
	if distance != 2 || len(name) >= 9 {
		return distance <= 2
	}
	for i := 1; len(typed) == len(name) && i < len(name)-1; i++ {
		if typed == name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:] {
			return true
		}
	}
	return false
}

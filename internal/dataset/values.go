package dataset

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A spreadsheet exports its booleans in its own language.
var (
	trueWords = []string{
		"true",
		"yes",
		"y",
		"t",
		"1",
		"1.0",
		"x",
		"on",
		"✓",
		"✔",
		"☑",
		"✅",
		"wahr",
		"ja",
		"vrai",
		"oui",
		"verdadero",
		"sí",
		"si",
		"vero",
		"verdadeiro",
		"sim",
		"waar",
		"pravda",
		"prawda",
		"áno",
		"ano",
		"tak",
		"истина",
		"да",
		"так",
	}
	falseWords = []string{
		"false",
		"no",
		"n",
		"f",
		"0",
		"0.0",
		"",
		"-",
		"off",
		"☐",
		"falsch",
		"nein",
		"faux",
		"non",
		"falso",
		"não",
		"onwaar",
		"nee",
		"nepravda",
		"fałsz",
		"nie",
		"ne",
		"ложь",
		"нет",
		"ні",
	}
)

// ParseBool reads a boolean written as true, yes, 1, x and so on.
func ParseBool(text string) (bool, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if yes := slices.Contains(trueWords, word); yes || slices.Contains(falseWords, word) {
		return yes, nil
	}
	return false, fmt.Errorf("is %.40q; write true or false", text)
}

var (
	eitherComma   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
	commaGrouped  = regexp.MustCompile(`^[-+]?\d{1,3}(,\d{3})+(\.\d+)?$`)
	pointGrouped  = regexp.MustCompile(`^[-+]?\d{1,3}(\.\d{3})+,\d+$`)
	spaceGrouping = regexp.MustCompile(`(\d)[ '’\x{a0}\x{202f}](\d{3})`)
)

// ParseNumber reads a number, which may have a decimal comma.
func ParseNumber(text string) (float64, error) {
	s := strings.TrimSpace(text)
	if strings.ContainsAny(s, " '’\u00a0\u202f") {
		s = spaceGrouping.ReplaceAllString(spaceGrouping.ReplaceAllString(s, "$1$2"), "$1$2")
	}
	switch {
	case !strings.Contains(s, ","):
	case eitherComma.MatchString(s):
		return 0, fmt.Errorf(
			"%q can be read in two ways; write %s or %s",
			s,
			strings.Replace(s, ",", "", 1),
			strings.Replace(s, ",", ".", 1),
		)
	case commaGrouped.MatchString(s) && !strings.HasPrefix(strings.TrimLeft(s, "+-"), "0"):
		s = strings.ReplaceAll(s, ",", "")
	case pointGrouped.MatchString(s):
		s = strings.ReplaceAll(s, ".", "")
	}
	n, err := strconv.ParseFloat(strings.Replace(strings.Replace(s, ",", ".", 1), "−", "-", 1), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("is %.40q; write a number such as 2 or 0.5", text)
	}
	return n, nil
}

// parseCell reads a cell that spells a list or an object, in JSON or as Python prints one.
func parseCell(text string) (gjson.Result, bool) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] != '[' && text[0] != '{' {
		return gjson.Result{}, false
	}
	if shape.Validate(text) != nil {
		text = pythonToJSON(text)
		if shape.Validate(text) != nil {
			return gjson.Result{}, false
		}
	}
	return gjson.Parse(text), true
}

var pythonToken = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|None`)

// pythonToJSON rewrites the strings and constants of a Python literal, as pandas saves lists.
func pythonToJSON(text string) string {
	return pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		switch token {
		case "True", "False":
			return strings.ToLower(token)
		case "None":
			return "null"
		}
		var runes []rune
		for rest := token[1 : len(token)-1]; rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, token[0])
			if err != nil {
				return token
			}
			runes, rest = append(runes, r), tail
		}
		return string(appendString(nil, string(runes)))
	})
}

// textOrList reads prose, which is never split: a cell is a list only if it spells one of texts
// or objects.
func (e *entry) textOrList() gjson.Result {
	if !e.cell {
		return e.value
	}
	v := e.structured()
	if head := v.Get("0"); v.IsArray() && (!head.Exists() || head.Type == gjson.String || head.IsObject()) {
		return v
	}
	return e.value
}

func (e *entry) texts() []string {
	var texts []string
	for _, item := range e.textOrList().Array() {
		if content := shape.Text(item); !text.Blank(content) {
			texts = append(texts, content)
		}
	}
	return texts
}

var (
	brokenList = regexp.MustCompile(`^\[\s*["'“„‘{]`)
	bullet     = regexp.MustCompile(`^\s*(?:[-*] |•)`)

	errBrokenList = errors.New(`starts like a list but is not valid JSON; write it as ["a", "b"], with straight quotes`)
)

// split cuts text at any of separators, and drops bullets, outer space and empty pieces.
func split(text, separators string) []string {
	var pieces []string
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		piece = strings.TrimSpace(bullet.ReplaceAllString(piece, ""))
		if piece != "" {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// names reads tags, tools, graders or paths. They hold no separators, so a text is split at any.
func (e *entry) names() ([]string, error) {
	if v := e.structured(); v.Type == gjson.JSON {
		return shape.Items(v)
	}
	text := strings.Clone(strings.TrimSpace(e.text()))
	if brokenList.MatchString(text) {
		return nil, errBrokenList
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	return split(text, ",;|\r\n"), nil
}

// tools reads tools' names. DeepEval lists them as objects.
func (e *entry) tools() ([]string, error) {
	v := e.structured()
	if e.rank == byName || !v.IsArray() {
		return e.names()
	}
	calls, err := shape.ToolCalls(v)
	var names []string
	for _, call := range calls {
		names = append(names, call.Name)
	}
	return names, err
}

var (
	listComma = regexp.MustCompile(`\D,|,\D|,$`)
	// plainList is phrases between semicolons or bars, with none of the signs of code or markup.
	plainList = text.Pattern(`^[^;|<>&=(){}]*[\pL\pN][^;|<>&=(){}]*(?:[;|][^;|<>&=(){}]*[\pL\pN][^;|<>&=(){}]*)+$`)
	citation  = regexp.MustCompile(`^\[\d+\]$`)
)

// phrases reads what an answer must or must not mention. A phrase may itself hold a separator, so
// a cell that can be read in two ways is refused.
func (e *entry) phrases() ([]string, error) {
	text := strings.TrimSpace(e.text())
	switch v := e.structured(); {
	case text == "":
		return nil, nil
	case !e.cell || v.IsArray() && !citation.MatchString(text):
		return shape.Items(v)
	case brokenList.MatchString(text):
		return nil, errBrokenList
	case strings.ContainsAny(text, "\r\n"):
		return split(text, "\r\n"), nil
	case plainList().MatchString(text) && strings.Contains(text, "|") != strings.Contains(text, ";"):
		return split(text, ";|"), nil
	case strings.ContainsAny(text, ";|") || listComma.MatchString(text):
		return nil, fmt.Errorf(
			`%.80q may be one phrase or several; write a JSON list such as ["a, b"] or ["a", "b"], or one phrase a line`,
			text,
		)
	}
	return []string{text}, nil
}

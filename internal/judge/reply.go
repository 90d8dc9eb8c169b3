package judge

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/text"
)

// A reading is what a reply says.
type reading struct {
	verdict, explanation string
	score                *float64
}

var (
	// landmark finds what matters between JSON objects: a thinking tag, an object or a stray verdict key.
	landmark    = regexp.MustCompile(`(?i)</?(?:think|thinking|thought)>|\{\s*"|["']verdict["']\s*:`)
	thinkingEnd = regexp.MustCompile(`(?i)</(?:think|thinking|thought)>`)
	replyStart  = regexp.MustCompile(`(?i)^\{\s*"(?:explanation|reasoning|verdict)"`)

	errBroken = errors.New("its JSON is not valid")
)

// readReply returns the verdict that a reply gives, which is one of verdicts. It never guesses: a
// reply with no verdict of its own, or with two, is an error. material is the data in the prompt.
func readReply(reply *llm.Reply, verdicts []string, material string) (reading, error) {
	switch {
	case reply.Finish == llm.Refused:
		return reading{}, errors.New("the model refused")
	case reply.Finish != llm.Done:
		return reading{}, errors.New("it was cut off at the token limit")
	case text.Blank(reply.Text):
		return reading{}, errors.New("it is empty")
	}
	objects, prose, err := verdictObjects(reply.Text, material)
	if err != nil {
		return reading{}, err
	}
	var found reading
	for _, o := range objects {
		if o.quotedFrom(material) {
			continue
		}
		verdict, ok := allowed(o.verdict, verdicts)
		switch {
		case o.verdictKeys > 1, ok && found.verdict != "" && found.verdict != verdict:
			return reading{}, errors.New("it has more than one verdict")
		case !ok:
			return reading{}, fmt.Errorf("the verdict %s is not %s", text.Quote(o.verdict), choices(verdicts))
		}
		found = reading{verdict: verdict, explanation: cmp.Or(strings.TrimSpace(o.explanation), found.explanation)}
	}
	switch {
	case found.verdict != "":
		found.explanation = cmp.Or(found.explanation, prose)
		return found, nil
	case len(objects) > 0:
		return reading{}, errors.New("its only verdict is quoted from the text that it was judging")
	}
	return reading{}, errors.New("it has no verdict")
}

// allowed returns the one of verdicts that s spells.
func allowed(s string, verdicts []string) (string, bool) {
	for _, v := range verdicts {
		if text.Equal(s, v) {
			return v, true
		}
	}
	return "", false
}

// verdictObjects returns the outermost JSON objects with a verdict that follow a reply's thinking,
// and the prose before the last of them.
func verdictObjects(reply, material string) (objects []object, prose string, err error) {
	const maxBroken = 100 // each costs a pass over the rest of the reply
	start, broken, stray := 0, 0, false
	for at := 0; ; {
		loc := landmark.FindStringIndex(reply[at:])
		if loc == nil {
			break
		}
		from, token := at+loc[0], reply[at+loc[0]:at+loc[1]]
		before := strings.TrimRight(reply[start:from], " \t")
		at += loc[1]
		switch token[0] {
		case '"', '\'':
			stray = true
		case '<':
			if token[1] != '/' {
				if before != "" && !strings.HasSuffix(before, "\n") && strings.Contains(material, token) {
					continue // the prose speaks of a tag in the answer
				}
				end := thinkingEnd.FindStringIndex(reply[at:])
				if end == nil {
					return nil, "", errors.New("its thinking never ends")
				}
				at += end[1]
			}
			start, objects, err, stray = at, nil, nil, false
		case '{':
			o, ok := parseObject(reply[from:])
			if !ok {
				broken++
				if broken > maxBroken {
					return nil, "", errBroken
				}
				// What seems to be an object further on may be a piece of this one's explanation.
				if replyStart.MatchString(reply[from:]) {
					err = errBroken
				}
				at = from + 1
				continue
			}
			nested := broken > 0 && strings.HasSuffix(before, `":`)
			at = from + len(o.source)
			if o.verdictKeys > 0 && !nested {
				objects, stray = append(objects, o), false
				prose = strings.TrimSpace(strings.TrimRight(strings.TrimSuffix(strings.TrimSpace(before), "```json"), "`"))
			}
		}
	}
	if stray {
		err = errBroken
	}
	return objects, prose, err
}

// An object is a JSON object in a reply.
type object struct {
	source               string
	verdict, explanation string
	verdictKeys          int
}

// parseObject reads the object that s starts with. It forgives raw line breaks and lone backslashes
// inside strings, and nothing that could change the structure.
func parseObject(s string) (o object, ok bool) {
	var clean []byte
	depth, inString := 0, false
	for i := 0; i < len(s) && o.source == ""; i++ {
		switch c := s[i]; {
		case inString && c == '\\':
			if i+1 < len(s) && strings.IndexByte(`"\/bfnrtu`, s[i+1]) >= 0 {
				i++
			}
			clean = append(clean, '\\', s[i])
			continue
		case inString && c < ' ':
			clean = fmt.Appendf(clean, `\u%04x`, c)
			continue
		case c == '"':
			inString = !inString
		case !inString && c == '{':
			depth++
		case !inString && c == '}':
			depth--
			if depth == 0 {
				o.source = s[:i+1]
			}
		}
		clean = append(clean, s[i])
	}
	if o.source == "" || !shape.IsJSON(string(clean)) {
		return o, false
	}
	gjson.ParseBytes(clean).ForEach(func(key, value gjson.Result) bool {
		switch strings.ToLower(key.Str) {
		case "verdict":
			o.verdict = cmp.Or(value.Str, value.Raw)
			o.verdictKeys++
		case "explanation":
			o.explanation = cmp.Or(value.String(), o.explanation)
		case "reasoning":
			o.explanation = cmp.Or(o.explanation, value.String())
		}
		return true
	})
	return o, true
}

var squeezer = strings.NewReplacer(" ", "", `\`, "", "'", `"`)

// quotedFrom reports whether o says nothing that an object in the material does not, whatever the
// spacing, case and order of keys.
func (o object) quotedFrom(material string) bool {
	if !strings.Contains(material, "{") {
		return false
	}
	squeeze := func(s string) string { return squeezer.Replace(text.Fold(s)) }
	material = squeeze(material)
	has := func(s string) bool { return strings.Contains(material, squeeze(s)) }
	sameVerdict := has(`"verdict":"`+o.verdict+`"`) || has(`"verdict":`+o.verdict)
	return has(o.source) || sameVerdict && (o.explanation == "" || has(`:"`+o.explanation+`"`))
}

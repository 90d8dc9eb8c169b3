package target

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/shape"
)

// A replyPath is a path in a reply, or in its events of one name.
type replyPath struct{ event, path string }

func (s replyPath) name() string { return cmp.Or(s.path[strings.LastIndex(s.path, ".")+1:], s.event) }

// replyPaths are the paths of a reply that hold a text, with all their pieces joined, and those that hold a list.
type replyPaths struct {
	texts map[replyPath]string
	order []replyPath
	lists []replyPath
}

func (r bufferedReply) paths() *replyPaths {
	found := &replyPaths{texts: map[replyPath]string{}}
	events := lineEvents(strings.NewReader(r.body))
	switch {
	case shape.IsJSON(r.body):
		found.add(replyPath{}, gjson.Parse(r.body))
		return found
	case strings.Contains(r.body, "data:"):
		events = serverEvents(strings.NewReader(r.body))
	}
	for e, err := range events {
		if err != nil {
			continue
		}
		at := replyPath{event: strings.TrimPrefix(e.name, defaultEventName)}
		if shape.IsJSON(e.data) {
			found.add(at, gjson.Parse(e.data))
		} else if at.event != "" {
			found.add(at, textValue(e.data))
		}
	}
	return found
}

func (p *replyPaths) add(at replyPath, value gjson.Result) {
	switch {
	case value.Type == gjson.String:
		if _, seen := p.texts[at]; !seen {
			p.order = append(p.order, at)
		}
		p.texts[at] += value.Str
	case value.IsArray():
		p.lists = append(p.lists, at)
	case value.IsObject():
		for key, inner := range value.ForEach {
			p.add(replyPath{at.event, strings.TrimPrefix(at.path+"."+gjson.Escape(key.Str), ".")}, inner)
		}
	}
}

// answer returns the longest text under a usual name, or else the longest of all. The question's echo is neither.
func (p *replyPaths) answer(question string) (best replyPath) {
	rank := func(at replyPath) int {
		const usualBonus = 1 << 30
		text, name := p.texts[at], at.name()
		switch {
		case text == "" || text == question:
			return 0
		case slices.Contains(usualAnswerFields, name) || slices.Contains(pieceKeys, name) || name == "message":
			return usualBonus + len(text)
		}
		return len(text)
	}
	for _, at := range p.order {
		if rank(at) > rank(best) {
			best = at
		}
	}
	return best
}

func (p *replyPaths) list(names []string) (replyPath, bool) {
	for _, at := range p.lists {
		if slices.Contains(names, at.name()) {
			return at, true
		}
	}
	return replyPath{}, false
}

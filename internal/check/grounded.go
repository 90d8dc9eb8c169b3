package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/facts"
	"github.com/gavel-eval/gavel/internal/text"
)

// Grounded requires that the figures and names in an answer come from its sources.
type Grounded struct {
	switchedOn
	Kinds   []string `yaml:"kinds" doc:"Any of numbers, prices, dates, times, phones, emails and names. By default, all."`
	Names   []string `yaml:"names" doc:"Names, such as your products', that the answer may use only if a source does."`
	Sources []string `yaml:"sources" doc:"Any of context, input, reference, state and metadata.FIELD. By default the first four, and metadata.source_data."`
	Allow   []string `yaml:"allow" doc:"Texts that count as a source for every case, such as your hotline."`
}

var groundedKinds = map[string][]facts.Kind{
	"numbers": {facts.Number, facts.Code, facts.Card, facts.IBAN, facts.IP},
	"prices": {
		facts.Price,
	},
	"dates":  {facts.Date},
	"times":  {facts.Time},
	"phones": {facts.Phone},
	"emails": {facts.Email},
	"names":  nil,
}

type source = func(*eval.Case, *eval.Answer) []string

func (g *Grounded) sources() ([]source, error) {
	names := g.Sources
	if names == nil {
		// Not all metadata: it often holds earlier answers, which would vouch for themselves.
		names = []string{"context", "input", "reference", "state", "metadata.source_data"}
	}
	choices := map[string]source{
		"context":   contextTexts,
		"input":     func(c *eval.Case, _ *eval.Answer) []string { return messageTexts(c, eval.User, eval.Assistant) },
		"reference": func(c *eval.Case, _ *eval.Answer) []string { return c.Reference },
		"state":     func(_ *eval.Case, a *eval.Answer) []string { return []string{string(a.State)} },
	}
	for _, name := range append([]string{"metadata.FIELD"}, names...) {
		if path, ok := strings.CutPrefix(name, "metadata."); ok {
			choices[name] = func(c *eval.Case, _ *eval.Answer) []string {
				data, _ := json.Marshal(c.Metadata) // it was read from JSON
				return []string{gjson.GetBytes(data, path).String()}
			}
		}
	}
	return choose("sources", names, choices)
}

func (g *Grounded) build(*Builder) (rule, error) {
	names := g.Kinds
	if names == nil {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(groundedKinds)), func(kind string) bool { return kind == "names" })
	}
	groups, err := choose("kinds", names, groundedKinds)
	if err != nil {
		return rule{}, err
	}
	if g.Names != nil {
		if err := searchable(g.Names); err != nil {
			return rule{}, fmt.Errorf("names: %w", err)
		}
		names = slices.Compact(slices.Sorted(slices.Values(append([]string{"names"}, names...))))
	} else if slices.Contains(names, "names") {
		return rule{}, errors.New("kinds has names, and none is listed; list them under names")
	}
	sources, err := g.sources()
	kinds, folded := slices.Concat(groups...), make([]string, len(g.Names))
	for i, name := range g.Names {
		folded[i] = strings.TrimSpace(text.Fold(name))
	}
	return rule{
		"Takes its " + strings.Join(names, ", ") + " from its sources.",
		settingsOf(g),
		onTrial(func(c *eval.Case, a *eval.Answer) eval.Grade {
			texts := slices.Clone(g.Allow)
			for _, read := range sources {
				texts = append(texts, read(c, a)...)
			}
			answer := readable(a.Text)
			invented := inventedEntities(answer, kinds, texts)
			if len(folded) > 0 {
				said, known := text.Fold(answer), foldAll(texts)
				for i, name := range folded {
					if text.ContainsWord(said, name) && !text.ContainsWord(known, name) {
						invented = append(invented, "the name "+text.Quote(g.Names[i]))
					}
				}
			}
			if invented != nil {
				return fail("No source has %s.", strings.Join(firstFew(invented), ", "))
			}
			return pass()
		}),
	}, err
}

func foldAll(texts []string) string {
	var all strings.Builder
	for _, s := range texts {
		all.WriteString(text.Fold(readable(s)) + "\n")
	}
	return all.String()
}

func inventedEntities(answer string, kinds []facts.Kind, sources []string) (invented []string) {
	var known *sourceFacts
	found := slices.Collect(facts.Find(answer))
	for i, e := range found {
		if !slices.Contains(kinds, e.Kind) {
			continue
		}
		if known == nil {
			known = factsOf(sources)
		}
		startsRange := e.Kind == facts.Number && i+1 < len(found) && found[i+1].Start-e.End <= len(". bis ") &&
			(found[i+1].Kind == facts.Time || found[i+1].Kind == facts.Date)
		if !known.has(e) && (!startsRange || !known.values[fact{rangeStart, e.Values[0]}]) &&
			!endsName(answer, e, known, sources) {
			invented = append(invented, "the "+kindNames[e.Kind]+" "+text.Quote(e.Text))
		}
	}
	return invented
}

// endsName reports whether e is two things that the sources have, as in "the Alpina 2 299 €".
func endsName(answer string, e facts.Entity, known *sourceFacts, sources []string) bool {
	words := strings.Fields(answer[max(0, e.Start-40):e.Start])
	if e.Parts == nil || len(words) == 0 {
		return false
	}
	word := words[len(words)-1]
	e.Values = e.Parts[1:]
	return word != strings.ToLower(word) && known.has(e) &&
		text.ContainsWord(foldAll(sources), text.Fold(word+" "+e.Parts[0]))
}

// Reads implements [eval.FieldReader].
func (g *Grounded) Reads(field string) bool {
	return field == eval.ReferenceField && (g.Sources == nil || slices.Contains(g.Sources, field))
}

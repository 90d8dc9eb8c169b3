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
	optionalSettings
	Kinds   []string `yaml:"kinds" doc:"Any of numbers, prices, dates, times, phones, emails and names. By default, all."`
	Names   []string `yaml:"names" doc:"Names, such as your products', that the answer may use only if a source does."`
	Sources []string `yaml:"sources" doc:"Any of context, input, reference, state and metadata.FIELD. By default the first four, and metadata.source_data."`
	Allow   []string `yaml:"allow" doc:"Texts that count as a source for every case, such as your hotline."`
	Derived *bool    `yaml:"derived" json:",omitempty" doc:"With false, a price that is a sum, difference or small multiple of the sources' prices is not grounded."`
}

var groundedKinds = map[string][]facts.Kind{
	"numbers": {facts.Number, facts.Code, facts.Card, facts.IBAN, facts.IP},
	"prices":  {facts.Price},
	"dates":   {facts.Date},
	"times":   {facts.Time},
	"phones":  {facts.Phone},
	"emails":  {facts.Email},
	"names":   nil,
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
			answer := flattenJSON(a.Text)
			traced := g.findUngrounded(facts.In(c.Locale), a.Text, kinds, texts)
			invented := traced.ungrounded
			if len(folded) > 0 {
				said, known := text.Fold(answer), foldAll(texts)
				for i, name := range folded {
					if text.ContainsWord(said, name) && !text.ContainsWord(known, name) {
						invented = append(invented, "the name "+text.Quote(g.Names[i]))
					}
				}
			}
			if invented != nil {
				return fail("No source has %s.%s", strings.Join(firstFew(invented), ", "), traced.nearest)
			}
			grade := pass()
			if traced.calculations != nil {
				grade.Explanation = "Worked out from the sources: " + strings.Join(firstFew(traced.calculations), "; ") + "."
			}
			return grade
		}),
	}, err
}

func foldAll(texts []string) string {
	var all strings.Builder
	for _, s := range texts {
		all.WriteString(text.Fold(flattenJSON(s)) + "\n")
	}
	return all.String()
}

// Reads implements [eval.FieldReader]. The check does not hold an answer to the reference, so it counts as reading one
// only where the user has named it as a source.
func (g *Grounded) Reads(field string) bool {
	return field == eval.ReferenceField && slices.Contains(g.Sources, field)
}

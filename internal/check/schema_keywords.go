package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
)

// JSON Schema ignores a keyword that it does not know, so a slip would check nothing.
var (
	// The value of one of these is a schema or a list of them.
	schemaKeywords = strings.Fields(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
		unevaluatedProperties propertyNames allOf anyOf oneOf not if then else`)
	// The value of one of these maps names to schemas.
	mapKeywords   = strings.Fields(`properties patternProperties dependentSchemas $defs definitions`)
	valueKeywords = strings.Fields(`type enum const required minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minLength maxLength pattern format minItems maxItems uniqueItems minContains maxContains minProperties
		maxProperties dependentRequired dependencies $ref $dynamicRef $recursiveRef`)
	annotations = strings.Fields(`$schema $id id $anchor $dynamicAnchor $comment title description default examples example
		deprecated readOnly writeOnly nullable contentEncoding contentMediaType discriminator propertyOrdering`)
	formats = strings.Fields(`date date-time time duration email idn-email hostname idn-hostname
		ipv4 ipv6 uri iri url uuid regex`)
)

// unwrapSchema returns the schema inside a provider's wrapper, such as {name, strict, schema}.
func unwrapSchema(source any) any {
	object, _ := source.(map[string]any)
	if _, isSchema := object["properties"]; isSchema {
		return source
	}
	for _, key := range []string{"response_format", "format", "json_schema", "schema", "input_schema", "parameters"} {
		if inner, ok := object[key].(map[string]any); ok {
			return unwrapSchema(inner)
		}
	}
	return source
}

// constrains reports whether a schema has a keyword that some value fails.
func constrains(schema map[string]any) bool {
	return slices.ContainsFunc(slices.Concat(schemaKeywords, mapKeywords[:3], valueKeywords), func(keyword string) bool {
		_, has := schema[keyword]
		return has
	})
}

// checkKeywords refuses a misspelt keyword, at any depth.
func checkKeywords(schema any) error {
	var inner []any
	switch s := schema.(type) {
	case []any:
		inner = s
	case map[string]any:
		known := slices.Concat(schemaKeywords, mapKeywords, valueKeywords, annotations)
		for _, key := range slices.Sorted(maps.Keys(s)) {
			byName, _ := s[key].(map[string]any)
			pattern, _ := s[key].(string)
			switch {
			case slices.Contains(schemaKeywords, key):
				inner = append(inner, s[key])
			case slices.Contains(mapKeywords, key):
				inner = slices.AppendSeq(inner, maps.Values(byName))
			case key == "pattern" && checkEscapes(pattern) != nil:
				return checkEscapes(pattern)
			case key == "format" && !slices.Contains(formats, pattern) && problem.Nearest(pattern, formats) != "":
				nearest := problem.Nearest(pattern, formats)
				return fmt.Errorf("the schema has the unknown format %q; did you mean %q?", pattern, nearest)
			case !slices.Contains(known, key) && byName["type"] != nil && !strings.HasPrefix(key, "x-"):
				return fmt.Errorf("nothing checks the field %q beside the schema's keywords; put it under properties", key)
			case !slices.Contains(known, key) && problem.Nearest(key, known) != "" && !strings.HasPrefix(key, "x-"):
				return fmt.Errorf("the schema has the unknown keyword %q; did you mean %q?", key, problem.Nearest(key, known))
			}
		}
	}
	for _, s := range inner {
		if err := checkKeywords(s); err != nil {
			return err
		}
	}
	return nil
}

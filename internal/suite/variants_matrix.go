package suite

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// A choice is one of the matrix's values for a key.
type choice struct {
	key   string
	index int
}

// combinations stops soon after [MaxVariants], since such a matrix is only ever refused.
func (s *Suite) combinations() (all [][]choice) {
	if len(s.Matrix) > 0 {
		all = [][]choice{nil}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Matrix)) {
		var longer [][]choice
		for _, earlier := range all[:min(len(all), MaxVariants)] {
			for i := range s.Matrix[key] {
				longer = append(longer, append(slices.Clone(earlier), choice{key, i}))
			}
		}
		all = longer
	}
	return all[:min(len(all), MaxVariants)]
}

// variantOf reads a combination as the settings that it stands for. A key may be a path, as params.temperature is.
func (s *Suite) variantOf(combination []choice) (v variant, err error) {
	var names []string
	settings := "{}"
	for _, c := range combination {
		settings, err = sjson.Set(settings, c.key, s.Matrix[c.key][c.index])
		if err != nil {
			return v, s.At.Errorf("matrix: %s: %w", c.key, err)
		}
		names = append(names, nameOf(c, s.Matrix[c.key]))
	}
	v.name = strings.Join(names, "+")
	if err := config.Decode(settings, problem.Place{}, &v.config); err != nil {
		return v, s.At.Errorf("matrix: %w", err)
	}
	v.config.At = s.At
	return v, nil
}

var plainValue = text.Pattern(`^[\pL\pN_.:/@-]{1,60}$`)

// nameOf names a choice by its value, or by its place where that would be no name.
func nameOf(c choice, values []any) string {
	setting := c.key[strings.LastIndexByte(c.key, '.')+1:]
	short := func(value any) string {
		written, isText := value.(string)
		switch {
		case !isText:
			return fmt.Sprint(value)
		case strings.HasSuffix(c.key, "_file"):
			return strings.TrimSuffix(path.Base(written), path.Ext(written))
		}
		return written
	}
	name := short(values[c.index])
	first := slices.IndexFunc(values, func(other any) bool { return short(other) == name })
	_, isText := values[c.index].(string)
	switch isAddress := strings.Contains(name, "//"); { // an address may hold a key
	case !plainValue().MatchString(name) || first != c.index || isAddress || call.IsCredentialName(setting):
		return setting + strconv.Itoa(c.index+1)
	case !isText:
		return setting + "=" + name
	}
	return name
}

package suite

import (
	"github.com/gavel-eval/gavel/internal/config"

	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
	"github.com/gavel-eval/gavel/internal/text"
)

// MaxVariants bounds the variants of one suite.
const MaxVariants = 64

// AllVariants stands for every variant's name.
const AllVariants = "all"

// A variant is one version of the target.
type variant struct {
	name   string
	config target.Config
	spec   *target.Spec
}

// loadTargets loads the target and its variants. The target need not be whole where variants complete it.
func (s *Suite) loadTargets() (err error) {
	base := *cmp.Or(s.Target, new(target.Config))
	if s.Target != nil {
		s.target, err = target.Load(base, s.Dir)
	}
	if len(s.Variants)+len(s.Matrix) == 0 {
		return base.At.Wrap(err)
	}
	variants, err := s.listVariants()
	var problems problem.List
	problems.Add(err)
	for _, v := range variants {
		if v.config, err = v.config.Over(base); err == nil {
			v.spec, err = target.Load(v.config, s.Dir)
		}
		if err != nil {
			problems.Add(v.config.At.Errorf("the variant %s: %w", v.name, err))
			break // the others mostly share the mistake
		}
		if i := slices.IndexFunc(
			s.variants,
			func(o variant) bool { return o.config.DiffersOnlyInDeclaredModel(v.config) },
		); i >= 0 {
			problems.Add(v.config.At.Errorf("the variants %s and %s are the same app, since model and params are not sent to "+
				"a function, command or service; vary its env, or its http.body", s.variants[i].name, v.name))
			break
		}
		s.variants = append(s.variants, v)
	}
	s.nameVariants()
	if s.target == nil && len(s.variants) > 0 {
		s.Target, s.target, s.onlyVariants = &s.variants[0].config, s.variants[0].spec, true
	}
	return problems.Err()
}

// nameVariants puts each variant's name in its identity.
func (s *Suite) nameVariants() {
	var all []*target.Spec
	if s.target != nil {
		all = append(all, s.target)
	}
	for _, v := range s.variants {
		all = append(all, v.spec)
	}
	for _, v := range s.variants {
		v.spec.SetVariant(v.name, all)
	}
}

// VariantCount is the number of variants that the suite asks for, which may be past [MaxVariants].
func (s *Suite) VariantCount() float64 {
	combinations := float64(min(1, len(s.Matrix)))
	for _, values := range s.Matrix {
		combinations *= float64(len(values))
	}
	return float64(len(s.Variants)) + combinations
}

func (s *Suite) listVariants() (all []variant, err error) {
	for _, name := range inFileOrder(s.Variants, func(c target.Config) problem.Place { return c.At }) {
		all = append(all, variant{name: name, config: s.Variants[name]})
	}
	for _, settings := range s.combinations() {
		v, err := s.variantOf(settings)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	for key, values := range s.Matrix {
		if len(values) == 0 {
			return nil, s.At.Errorf("matrix: %s has no values; list some, or remove it", key)
		}
	}
	for i, v := range all {
		switch {
		case v.name == AllVariants || v.name == "" || strings.Contains(v.name, ","):
			return nil, s.At.Errorf("a variant cannot be named %q, since --variants could not pick it; rename it", v.name)
		case slices.ContainsFunc(all[:i], func(other variant) bool { return other.name == v.name }):
			return nil, s.At.Errorf("two variants are named %q; remove one", v.name)
		}
	}
	return all, nil
}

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

// VariantNames returns the variants that a list of names, or [AllVariants], picks.
func (s *Suite) VariantNames(asked []string) (names []string, err error) {
	var known []string
	for _, v := range s.variants {
		known = append(known, v.name)
	}
	if len(known) == 0 {
		return nil, s.At.Errorf("the suite has no variants; add some under variants, or a matrix")
	}
	if slices.Contains(asked, AllVariants) {
		return known, nil
	}
	for _, name := range asked {
		if !slices.Contains(known, name) {
			return nil, problem.Errorf("the suite has no variant %q; %s", name, problem.Suggest(name, known))
		}
	}
	return slices.DeleteFunc(known, func(name string) bool { return !slices.Contains(asked, name) }), nil
}

// Variant returns the suite with a variant as its target. It shares the checks and criteria, and needs no closing.
func (s *Suite) Variant(name string) (*Suite, error) {
	i := slices.IndexFunc(s.variants, func(v variant) bool { return v.name == name })
	if i < 0 {
		_, err := s.VariantNames([]string{name})
		return nil, err
	}
	other := *s
	other.Target, other.target, other.onlyVariants = &s.variants[i].config, s.variants[i].spec, false
	other.isVariant = true
	return &other, nil
}

// CheckTarget refuses to run a target that only its variants complete.
func (s *Suite) CheckTarget() error {
	if s.onlyVariants {
		return s.At.Errorf("the target is an app only in its variants; run them with --variants all")
	}
	return nil
}

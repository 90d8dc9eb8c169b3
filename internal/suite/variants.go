package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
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

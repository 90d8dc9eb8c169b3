package suite

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/check"
)

// fingerprintedKeys returns the metadata keys that count in a case's fingerprint: the facts that answers are checked
// against, and promptfoo's variables. Other keys hold notes, or describe one answer.
func (s *Suite) fingerprintedKeys() []string {
	keys := []string{"source_data", "vars"}
	add := func(checks []check.Config) {
		for _, c := range checks {
			if c.Grounded == nil {
				continue
			}
			for _, source := range c.Grounded.Sources {
				if path, ok := strings.CutPrefix(source, "metadata."); ok {
					key, _, _ := strings.Cut(path, ".")
					keys = append(keys, key)
				}
			}
		}
	}
	add(s.Checks)
	var variables []string
	if s.target != nil && s.Target.HTTP == nil {
		variables = s.target.Variables()
	}
	for _, v := range s.variants { // a case must be the same one in each variant's run
		if v.config.HTTP == nil {
			variables = slices.Concat(variables, v.spec.Variables())
		}
	}
	for _, name := range s.CriterionNames() {
		variables = slices.Concat(variables, s.criteria[name].Variables())
	}
	for _, name := range variables {
		if path, ok := strings.CutPrefix(name, "metadata."); ok {
			key, _, _ := strings.Cut(path, ".")
			keys = append(keys, key, path)
		}
	}
	for _, bucket := range s.Buckets {
		add(bucket.Checks)
	}
	return keys
}

// fingerprintedMetadata returns a case's metadata under those keys, and under any that its own checks name.
func fingerprintedMetadata(c *eval.Case, keys []string) (kept map[string]any) {
	for key, value := range c.Metadata {
		if slices.Contains(keys, key) || len(c.Checks) > 0 && bytes.Contains(c.Checks, []byte("metadata."+key)) {
			if kept == nil {
				kept = map[string]any{}
			}
			kept[key] = value
		}
	}
	return kept
}

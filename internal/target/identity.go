package target

import (
	"slices"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/mcp"
	"github.com/gavel-eval/gavel/internal/script"
)

// Info returns what a run records of the target, with its code as that is on disk now.
func (s *Spec) Info() eval.PartInfo {
	var sources []script.Source
	for _, f := range s.functions() {
		sources = append(sources, f.Source)
	}
	for _, server := range s.servers() {
		sources = append(sources, script.Source{Command: server.Command, Dir: server.Dir})
	}
	info := s.info
	info.Variant, info.Code = s.variant, script.Code(s.dir, sources...)
	if s.unopened != nil {
		info.Tools = s.unopened.toolsFingerprint()
	}
	return info
}

func (m *model) toolsFingerprint() string {
	if len(m.tools) == 0 {
		return eval.NoTools
	}
	parts := []string{asJSON(m.definitions)}
	for _, t := range m.tools {
		parts = append(parts, t.function, string(t.result))
	}
	return eval.Fingerprint(parts...)
}

// BeVariant makes the target one of a suite's variants. others are the suite's other targets.
func (s *Spec) BeVariant(name string, others []*Spec) {
	s.variant = name
	if s.unopened != nil {
		s.unopened.variant = llm.Variant{Name: name, HasTwin: slices.ContainsFunc(others, s.isTwinOf)}
	}
}

// isTwinOf reports whether two models are sent the same requests, at different addresses or with different headers.
func (s *Spec) isTwinOf(other *Spec) bool {
	if other.unopened == nil || len(s.info.Changes(other.info)) > 0 {
		return false
	}
	return s.config.Info().Fingerprint != other.config.Info().Fingerprint || s.config.Region != other.config.Region
}

// Addresses returns the settings that say where the app is reached, as they were written.
func (s *Spec) Addresses() []string {
	written := append(s.config.Addresses(), s.config.BaseURL)
	if s.config.HTTP != nil {
		written = append(written, s.config.HTTP.URL)
	}
	for _, server := range s.servers() {
		written = append(append(written, server.URL), script.Source{Env: server.Env}.Addresses()...)
	}
	return written
}

func (s *Spec) servers() []mcp.Config {
	if s.unopened == nil {
		return nil
	}
	return s.unopened.servers
}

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
	if s.model != nil {
		info.Tools = s.model.toolsFingerprint()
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

// SetVariant makes the target one of a suite's variants. others are the suite's other targets.
func (s *Spec) SetVariant(name string, others []*Spec) {
	s.variant = name
	if s.model != nil {
		s.model.variant = llm.Variant{Name: name, SharesRequests: slices.ContainsFunc(others, s.sendsSameRequestsAs)}
	}
}

// sendsSameRequestsAs reports whether two models are sent the same requests, at different addresses or with different headers.
func (s *Spec) sendsSameRequestsAs(other *Spec) bool {
	if other.model == nil || len(s.info.Changes(other.info)) > 0 {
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
	if s.model == nil {
		return nil
	}
	return s.model.servers
}

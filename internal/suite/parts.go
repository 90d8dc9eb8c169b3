package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/embedding"
	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/llm/catalog"
	"github.com/gavel-eval/gavel/internal/redact"
	"github.com/gavel-eval/gavel/internal/store"
)

// OpenTarget connects to the app and, if it is needed, to the simulator. It returns nil for a suite of
// recorded answers.
func (s *Suite) OpenTarget(session *llm.Session, simulates bool) (eval.Target, error) {
	if s.target == nil {
		return nil, nil
	}
	var simulator judge.Member
	if simulates {
		var err error
		simulator, err = s.withFiles(*s.Simulator).Open(session, s.Dir)
		if err != nil {
			return nil, s.Simulator.At.Wrap(err)
		}
	}
	t, err := s.target.Open(session, simulator.Model)
	return t, s.Target.At.Wrap(err)
}

// Tools returns the definitions of the target's tools, if it is a model that has some.
func (s *Suite) Tools() []llm.Tool {
	if s.target == nil {
		return nil
	}
	return s.target.Tools()
}

// MostCallsOfReply bounds the calls that the target makes for one reply. The suite must have a target.
func (s *Suite) MostCallsOfReply() int { return s.target.MostCallsOfReply() }

// describe records the target and the judge in a header that has its graders.
func (s *Suite) describe(h *eval.Header, answers *eval.Header) error {
	switch {
	case answers != nil:
		h.Target = answers.Target
	case s.target != nil:
		h.Target = s.target.Info()
	default:
		h.Target = eval.PartInfo{Kind: "recorded"}
	}
	warnOfModel(h, h.Target.Model)
	for _, name := range s.CriterionNames() {
		switch cfg := s.Criteria[name]; {
		case h.Grader(name) != nil || slices.Contains(s.Monitor.Criteria, name) || slices.Contains(s.Compare, name):
		case cfg.Veto:
			return cfg.At.Errorf("the veto %s grades no case, so it could block nothing; name it in a bucket's criteria", name)
		default:
			h.Warnings = append(
				h.Warnings,
				fmt.Sprintf("The criterion %s grades no case; name it in a bucket's criteria.", name),
			)
		}
	}
	if !slices.ContainsFunc(h.Graders, func(g *eval.GraderInfo) bool { return g.Kind == eval.Criterion }) {
		return nil
	}
	h.Judges = s.JudgeInfos()
	if err := cmp.Or(s.checkJudged(h.Graders), s.checkIndependent(h.Graders, h.Target.Model)); err != nil {
		return err
	}
	s.warnOfAlignments(h)
	for _, j := range h.AllJudges() {
		warnOfModel(h, j.Model)
		if llm.Related(j.Model, h.Target.Model) {
			h.Warnings = append(h.Warnings, fmt.Sprintf(
				"The judge (%s) and the target (%s) are of one family, and models favour their own answers; use a judge of another family.",
				j.Model,
				h.Target.Model,
			))
		}
	}
	return nil
}

// Addresses returns a fingerprint of each address that holds an environment variable, as it expands here. It leaves out
// an address whose variables are not set.
func (s *Suite) Addresses(withTarget bool) map[string]string {
	written := judge.Addresses(s.Judge...)
	for _, c := range s.criteria {
		written = append(written, judge.Addresses(c.Config().Judge...)...)
	}
	if s.Embedder != nil {
		written = append(written, s.Embedder.BaseURL)
	}
	if withTarget && s.Simulator != nil {
		written = append(written, judge.Addresses(*s.Simulator)...)
	}
	if withTarget && s.target != nil {
		written = append(written, s.target.Addresses()...)
	}
	addresses := map[string]string{}
	for _, setting := range written {
		if address := call.Address(setting, s.Env.Get); address != "" && call.HasVariable(setting) {
			addresses[call.MaskURL(setting)] = eval.Fingerprint(address)
		}
	}
	return addresses
}

// warnOfModel adds the warnings about an alias or a retirement, once for each model.
func warnOfModel(h *eval.Header, model string) {
	for _, warning := range catalog.Warnings(model, time.Now()) {
		if !slices.Contains(h.Warnings, warning) {
			h.Warnings = append(h.Warnings, warning)
		}
	}
}

// OpenEmbedder connects the suite's checks to its embedder. With a nil cache, every vector is fresh.
func (s *Suite) OpenEmbedder(session *llm.Session, cache embedding.Cache) error {
	embedder, err := embedding.Open(session, s.Embedder, s.Dir, cache)
	s.builder.UseEmbedder(embedder)
	return s.Embedder.At.Wrap(err)
}

// StartChecks loads the checks that are the user's own functions, so that a broken one is found
// before the first call.
func (s *Suite) StartChecks(ctx context.Context) error { return s.builder.Start(ctx) }

// PromptSize returns the bytes that the target would be sent for a case, or 0 unless it is a model.
func (s *Suite) PromptSize(c *eval.Case) int {
	if s.target == nil {
		return 0
	}
	return s.target.PromptSize(c)
}

// Rubrics returns, by name, the criteria that the suite file declares or uses.
func (s *Suite) Rubrics() (infos []*eval.GraderInfo) {
	for _, name := range slices.Sorted(maps.Keys(s.criteria)) {
		infos = append(infos, s.criteria[name].Info())
	}
	return infos
}

// OpenRedactor returns what replaces personal data for this suite. It is nil, and replaces nothing,
// if the suite turns that off. The key is kept beside the default store, whichever store is in use.
func (s *Suite) OpenRedactor() (*redact.Redactor, error) {
	if s.Redact.Off() {
		return nil, nil
	}
	key, err := redact.LoadKey(func() (string, error) { return store.Folder(s.Dir) }, s.Env.Get)
	if err != nil {
		return nil, err
	}
	return redact.New(s.Redact, key)
}

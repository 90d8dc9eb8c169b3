package suite_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

const settings = `
target: {model: "openai:gpt-4o-mini"}
checks: [{contains: yes please}]
buckets: {refunds: {high_stakes: true}, faq: {}}
locales: {sk: {}}
`

const cases = `
cases:
  - {id: a, input: One?, bucket: faq, locale: sk}
  - {id: b, input: Two?, bucket: faq, tags: [slow]}
  - {id: c, input: Three?, bucket: refunds}
  - {id: d, input: Four?, bucket: faq, split: holdout}
`

func load(t *testing.T, yaml string) (*suite.Suite, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), suite.DefaultFile)
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := suite.Load(path)
	if err == nil {
		t.Cleanup(func() { s.Close() })
	}
	return s, err
}

func mustLoad(t *testing.T, yaml string) *suite.Suite {
	t.Helper()
	s, err := load(t, yaml)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func plan(t *testing.T, yaml string, selection eval.Selection) (*eval.Header, error) {
	t.Helper()
	s, err := load(t, yaml)
	if err != nil {
		return nil, err
	}
	p, err := s.Plan(t.Context(), suite.PlanOptions{Selection: selection})
	if err != nil {
		return nil, err
	}
	return p.Header, p.Close()
}

func TestAPlanHoldsTheSelectedCasesAndNotTheHoldout(t *testing.T) {
	for want, selection := range map[string]eval.Selection{
		"a b c": {},
		"a b":   {Buckets: []string{"faq"}},
		"a":     {Locales: []string{"sk"}},
		"b":     {Tags: []string{"slow"}},
	} {
		h, err := plan(t, settings+cases, selection)
		if err != nil {
			t.Fatal(err)
		}
		var ids []string
		for _, planned := range h.Plan {
			ids = append(ids, planned.ID)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATypoInOneOfSeveralFiltersIsRefused(t *testing.T) {
	_, err := plan(t, settings+cases, eval.Selection{Buckets: []string{"faq", "refund"}})
	if !problem.Is(err) || !strings.Contains(err.Error(), `did you mean "refunds"?`) {
		t.Errorf("got %v", err)
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	for _, mistakes := range []string{
		"trials: 0\nholdout: 2\n" + cases,
		cases + "  - {id: a, input: Again?, bucket: faq}\n  - {id: e, input: Five?, bucket: faq, graders: [nonesuch]}\n",
	} {
		_, err := plan(t, settings+mistakes, eval.Selection{Buckets: []string{"refunds"}})
		if got := problem.Each(err); len(got) != 2 {
			t.Errorf("got %d problems, want 2: %v", len(got), err)
		}
	}
}

func TestAnotherSpellingDoesNotEscapeARule(t *testing.T) {
	s := mustLoad(t, settings+cases)
	for _, c := range []eval.Case{
		{Bucket: "Refunds", Locale: "SK"},
		{Bucket: "refunds", Locale: "sk-SK"},
		{Bucket: "refunds", Tags: []string{"slow", "sk"}},
	} {
		if s.Place(&c); c.Bucket != "refunds" || c.Locale != "sk" || !c.HighStakes {
			t.Errorf("got bucket %q, locale %q and high stakes %t", c.Bucket, c.Locale, c.HighStakes)
		}
	}
}

func TestAMatrixHasAVariantForEachCombination(t *testing.T) {
	s := mustLoad(t, settings+cases+"matrix:\n  model: [openai:a, openai:b]\n  system: [Long., Short.]\n")
	names, err := s.VariantNames([]string{suite.AllVariants})
	if err != nil {
		t.Fatal(err)
	}
	var models []string
	for _, name := range names {
		variant, err := s.Variant(name)
		if err != nil {
			t.Fatal(err)
		}
		models = append(models, variant.Target.Model)
	}
	if want := []string{"openai:a", "openai:a", "openai:b", "openai:b"}; !slices.Equal(models, want) {
		t.Errorf("got %q, want %q", models, want)
	}
}

func TestOnlyTheJudgesOwnModelWritesAtItsAddress(t *testing.T) {
	s := mustLoad(t, settings+cases+"judge: {model: openai:judge, base_url: 'https://judge.example/v1'}\n")
	for name, want := range map[string]string{
		"":             "openai:judge https://judge.example/v1",
		"openai:judge": "openai:judge https://judge.example/v1",
		"openai:other": "openai:other ",
	} {
		if cfg := s.WritingModel(name); cfg.Model+" "+cfg.BaseURL != want {
			t.Errorf("%q: got %s at %q, want %q", name, cfg.Model, cfg.BaseURL, want)
		}
	}
}

func TestAModelThatIsOnlyDeclaredIsNeverChosen(t *testing.T) {
	s := mustLoad(t, cases+`
checks: [{max_length: 9}]
target: {command: [cat], model: "openai:app"}
judge: {command: [cat], model: "openai:judge"}
`)
	if writer, other := s.WritingModel("").Model, s.AnyModel("").Model; writer != "" || other != "" {
		t.Errorf("got %q and %q", writer, other)
	}
}

//go:build linux

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel"
	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A standing is what every face must agree on.
type standing struct {
	decision     string
	pass, trials int64
}

func standingIn(report, decision, pass, trials string) standing {
	return standing{gjson.Get(report, decision).Str, gjson.Get(report, pass).Int(), gjson.Get(report, trials).Int()}
}

func TestEveryFaceGivesOneDecision(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(14, seed))
		f, result := randomRun(t, random)
		server := startServe(t, f.dir)
		for range 2 {
			for range 1 + random.IntN(3) {
				verdict := []string{"pass", "pass", "pass", "fail"}[random.IntN(4)]
				f.gavel(
					0,
					"review",
					"1",
					fmt.Sprint("c", random.IntN(4)),
					"polite",
					verdict,
					"--rater",
					fmt.Sprint("r", random.IntN(2)),
				)
			}
			seen[f.agreedDecision(result, server)] = true
		}
	}
	if len(seen) != 3 {
		t.Errorf("the runs were only decided as %v", seen)
	}
}

// randomRun makes a run of four cases through the Go API.
func randomRun(t *testing.T, random *rand.Rand) (*folder, *gavel.Result) {
	models := httptest.NewServer(fake.New(fake.Config{Rules: []fake.Rule{
		{User: []string{"RUDE"}, Reply: new(`{"explanation":"It insults.","verdict":"fail"}`)},
		{User: []string{"MURKY"}, Reply: new(`{"explanation":"Unclear.","verdict":"unknown"}`)},
	}}))
	t.Cleanup(models.Close)
	f := newFolder(t, nil)
	f.write("gavel.yaml", fmt.Sprintf(`name: shop
cases: cases.jsonl
judge: {model: "openai:judge", base_url: %q}
criteria: {polite: {pass: Is polite., fail: Is rude.}}
buckets: {default: {criteria: [polite], min_pass_rate: 0.75}}
`, models.URL+"/v1"))
	var cases []string
	for i := range 4 {
		cases = append(cases, f.jsonLine(map[string]any{
			"id": fmt.Sprint("c", i), "question": "Hi", "high_stakes": random.IntN(8) == 0,
			"answer": []string{"Hello.", "Hello.", "Hey.", "RUDE", "MURKY"}[random.IntN(5)],
		}))
	}
	f.write("cases.jsonl", cases...)
	suite, err := gavel.Load(f.dir)
	f.check(err)
	result, err := suite.Run(t.Context(), gavel.Options{DB: f.path(".gavel/gavel.db")})
	f.check(err)
	return f, result
}

// agreedDecision holds each face against the gate, and returns its decision.
func (f *folder) agreedDecision(result *gavel.Result, server *served) string {
	gate := f.command("gavel", "gate", "1", "--json")
	_ = gate.Run() // its exit code is checked below
	ofReport := func(report string) standing { return standingIn(report, "decision", "total.pass", "total.trials") }
	want := ofReport(gate.stdout.String())
	if code := gate.ProcessState.ExitCode(); code != eval.Decision(want.decision).ExitCode() {
		f.Fatalf("the gate says %v and exits %d", want, code)
	}
	show := func(format string) string { return f.gavel(0, "show", "1", "--format", format) }
	var api strings.Builder
	f.check(result.Write(f.Context(), &api, "json"))
	for face, got := range map[string]standing{
		"show":     ofReport(show("json")),
		"runs":     standingIn(f.gavel(0, "runs", "--json"), "0.end.decision", "0.end.passed", "0.end.trials"),
		"run file": standingIn(show("jsonl"), "end.decision", "end.passed", "end.trials"),
		"Go API":   ofReport(api.String()),
		"export":   ofReport(server.body(http.Get(server.url + "/runs/1/export?format=json"))),
	} {
		if got != want {
			f.Errorf("%s gives %v, and the gate %v", face, got, want)
		}
	}
	counts := fmt.Sprintf(`%d(/| of )%d`, want.pass, want.trials)
	for face, page := range map[string]string{
		"text": show("text"), "markdown": show("markdown"), "html": show("html"),
		"run page": server.body(http.Get(server.url + "/runs/1")), "list of runs": server.body(http.Get(server.url + "/")),
	} {
		words := regexp.MustCompile(`(?s)<style.*?</style>|<[^>]*>`).ReplaceAllString(page, " ")
		first := regexp.MustCompile(`(?i)\b(pass|fail|undecided)\b`).FindString(strings.ReplaceAll(words, "Pass rate", ""))
		if !strings.EqualFold(first, want.decision) || !regexp.MustCompile(counts).MatchString(words) {
			f.Errorf("the %s does not give %v:\n%s", face, want, strings.Join(strings.Fields(words), " "))
		}
	}
	junit, passed := show("junit"), want.decision == "pass"
	for face, agrees := range map[string]bool{
		"tests":  gjson.Get(show("tests"), "decision").Str == want.decision,
		"csv":    strings.Contains(show("csv"), "\n1,"+want.decision+","),
		"github": strings.Contains(show("github"), "::error") != passed,
		"junit":  strings.Contains(junit, "<failure") == (want.decision == "fail") && (!passed || !strings.Contains(junit, "<error")),
	} {
		if !agrees {
			f.Errorf("%s does not give %v:\n%s", face, want, show(face))
		}
	}
	return want.decision
}

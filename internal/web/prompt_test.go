package web

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/testkit/browser"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// promptSite has an app that answers well only once it has seen an example.
func promptSite(t *testing.T) (s *site, app *fake.Server, rules []fake.Rule) {
	rules = []fake.Rule{
		{Contains: []string{"<b>refund</b>"}, Last: new("money back"), Reply: new("<b>refund</b>")},
		{Last: new("parcel"), Reply: new("delivery")},
		{Reply: new("other")},
	}
	app = fake.New(fake.Config{Rules: rules})
	server := httptest.NewServer(app)
	t.Cleanup(server.Close)
	var cases strings.Builder
	for i := range 50 {
		fmt.Fprintf(
			&cases,
			`{"id":"r%d","question":"I want my money back for order %[1]d.","expected":{"label":"<b>refund</b>"}}
{"id":"d%[1]d","question":"Where is parcel %[1]d?","expected":{"label":"delivery"}}
`,
			i,
		)
	}
	return newSite(t, map[string]string{
		"cases.jsonl": cases.String(), "system.txt": "Name the customer's intent.\n",
		"gavel.yaml": fmt.Sprintf("name: shop\ncases: cases.jsonl\n"+
			"target: {model: 'openai:app', base_url: %q, system_file: system.txt}", server.URL),
	}).serve(), app, rules
}

func TestBrowserImprovesThePrompt(t *testing.T) {
	s, app, rules := promptSite(t)
	app.Set(fake.Config{Rules: append([]fake.Rule{{After: 20, Hang: true}}, rules...)})
	tab := browser.Open(t)
	tab.Go(s.url + "/prompt?calls=400")
	tab.Look("prompt-empty")
	tab.Click("#improve")
	tab.Wait("#prompt", "at most 400 calls")
	tab.Wait(".working", "20 of 400")
	tab.Look("prompt-working")
	tab.Click("#cancel")
	tab.Wait(".fault", "cancelled")
	if written, _ := filepath.Glob(filepath.Join(s.dir, "*.improved.*")); written != nil {
		t.Fatalf("a cancelled search wrote %s", written)
	}

	app.Set(fake.Config{Rules: rules})
	tab.Click("#improve")
	tab.Wait(".banner", "Prompt improved")
	tab.Wait("ins", "<b>refund</b>")
	tab.Wait("#prompt", "of at most 400 calls, 20 of them from before it stopped")
	tab.Wait(".block", "improved:")
	tab.Look("prompt-improved")
	written, _ := filepath.Glob(filepath.Join(s.dir, "*.improved.*"))
	own, err := os.ReadFile(filepath.Join(s.dir, "system.txt"))
	if written == nil || string(own) != "Name the customer's intent.\n" {
		t.Errorf("it wrote %s, and left %q; %v", written, own, err)
	}
}

func TestASearchNeedsItsBounds(t *testing.T) {
	s, app, _ := promptSite(t)
	for _, form := range []url.Values{
		{}, {"calls": {"0"}}, {"calls": {"many"}}, {"calls": {"100"}, "cost": {"-1"}}, {"calls": {"100"}, "cost": {"NaN"}},
	} {
		if status, page := s.post("/prompt/improve", form); status != 422 || !strings.Contains(page, "the most c") {
			t.Errorf("%v: status %d:\n%s", form, status, page)
		}
	}
	s.expect("/prompt", 200, `value="1000"`, "!latest result", "!Cancel")
	if n := len(app.Requests()); n > 0 {
		t.Errorf("the app had %d calls", n)
	}
}

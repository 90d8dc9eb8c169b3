//go:build linux

package e2e

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/media"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

func TestPagesServeOnlyMediaAndNoneOfTheHoldout(t *testing.T) {
	t.Parallel()
	f := newFolder(t, fake.New(fake.Config{}))
	const open, held, drawing = "GIF89a open", "GIF89a" + marker, `<svg onload="alert(1)"></svg>`
	f.write("open.html", open)
	f.write(marker+".gif", held)
	f.write("drawing.png", drawing)
	f.write("gavel.yaml", `cases:
  - {id: open, attachments: [open.html, drawing.png], answer: Hello., must_mention: [bye]}
  - {id: held, split: holdout, attachments: [CANARY.gif], answer: {attachments: [CANARY.gif]}, must_mention: [bye]}
`)
	f.gavel(1, "run", "--split", "all")
	f.gavel(1, "run", "--split", "all")
	hashOf := func(name string) string { return media.Hash([]byte(f.read(name))) }
	heldHash, heldData := hashOf(marker+".gif"), base64.StdEncoding.EncodeToString([]byte(held))
	leaks := func(page string) bool {
		return showsMarker(page) || strings.Contains(page, heldHash[:8]) || strings.Contains(page, heldData)
	}
	for _, format := range []string{"html", "json", "jsonl", "csv", "markdown"} {
		if leaks(f.gavel(0, "show", "1", "--format", format)) {
			t.Errorf("the %s report shows the holdout's file", format)
		}
	}

	s, pictures := startServe(t, f.dir), 0
	for path, page := range s.crawl("/", "/diff?old=1&new=2") {
		pictures += len(regexp.MustCompile(`<img [^>]*src="/attachments/`+hashOf("open.html")).FindAllString(page, -1))
		if leaks(page) {
			t.Errorf("%s shows the holdout's file", path)
		}
	}
	if pictures == 0 {
		t.Error("no page shows the picture")
	}
	for name, want := range map[string]string{"open.html": "image/gif", "drawing.png": "", marker + ".gif": ""} {
		response, err := http.Get(s.url + "/attachments/" + hashOf(name))
		s.check(err)
		s.check(response.Body.Close())
		served := map[bool]string{true: response.Header.Get("Content-Type")}[response.StatusCode != http.StatusNotFound]
		if served != want {
			t.Errorf("%s is served as %q, want %q", name, served, want)
		}
	}
}

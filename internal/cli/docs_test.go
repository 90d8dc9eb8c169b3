package cli

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	indented = regexp.MustCompile(`(?m)^    .*`)
	codeSpan = regexp.MustCompile("`[^`]+`")
)

// pages returns the manual's texts by path.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/README.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			texts[path] = readPage(t, path)
		}
	}
	return texts
}

func readPage(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer("\r\n", "\n", "\\\r\n", "", "\\\n", "").Replace(string(data))
}

// A command in a code block must parse whole. One within a sentence may leave out arguments and values.
func TestTheManualsCommandsExist(t *testing.T) {
	call := regexp.MustCompile("(?m)(?:^[ `]*|[|$&:)] |\\(|=\\S* )(?:gavel|go run \\./cmd/gavel) +([a-z-][^`\n]*)")
	found := 0
	for path, text := range pages(t) {
		prose := fenced.ReplaceAllString(text, "")
		check := func(pieces []string, parse func(string) error) {
			for _, piece := range pieces {
				for _, match := range call.FindAllStringSubmatch(piece, -1) {
					found++
					if err := parse(match[1]); err != nil {
						t.Errorf("%s: gavel %s: %v", path, match[1], err)
					}
				}
			}
		}
		check(append(fenced.FindAllString(text, -1), indented.FindAllString(prose, -1)...), parseCommand)
		spans := codeSpan.FindAllString(prose, -1)
		for i := range spans {
			spans[i] = strings.Join(strings.Fields(spans[i]), " ")
		}
		check(spans, parseMention)
	}
	if found < 100 {
		t.Errorf("only %d commands were found", found)
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	for path, text := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(fenced.ReplaceAllString(text, ""), ""), -1) {
			to, err := url.Parse(match[1])
			if err != nil {
				t.Errorf("%s: %v", path, err)
				continue
			}
			if to.IsAbs() {
				continue
			}
			target := path
			if to.Path != "" {
				target = filepath.Join(filepath.Dir(path), to.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is not there", path, match[1])
			} else if to.Fragment != "" && !slices.Contains(anchors(readPage(t, target)), to.Fragment) {
				t.Errorf("%s links to %s, but that page has no such heading", path, match[1])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(text string) (names []string) {
	heading, mark, seen := regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\pL\pN_ -]`), map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		name := strings.ReplaceAll(mark.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		seen[name]++
		if seen[name] > 1 {
			name += "-" + strconv.Itoa(seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

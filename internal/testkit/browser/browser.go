// Package browser drives a real Chromium in tests. Elements are named by CSS selectors.
package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const timeout = time.Minute

// A Tab is a page in a browser of its own. A step that goes wrong ends the test.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// Open starts the browser that GAVEL_CHROMIUM names, or else one on PATH. With none, it skips the test.
func Open(t testing.TB) *Tab {
	t.Helper()
	path := os.Getenv("GAVEL_CHROMIUM")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		found, _ := exec.LookPath(name)
		path = cmp.Or(path, found)
	}
	if path == "" {
		t.Skip("needs Chromium on PATH, or its path in GAVEL_CHROMIUM")
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range strings.Fields(`headless disable-gpu disable-quic no-first-run disable-background-networking
		disable-component-update disable-sync disable-extensions disable-dev-shm-usage hide-scrollbars`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopBrowser() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting %s: %v", path, err)
	}
	return &Tab{t, ctx}
}

func run[T any](b *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do takes any other steps.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := run(b, chromedp.Steps(steps...)); err != nil {
		b.t.Fatal(err)
	}
}

// Go opens a page.
func (b *Tab) Go(url string) { b.t.Helper(); b.Do(chromedp.Navigate(url)) }

// Click clicks an element, once it is there.
func (b *Tab) Click(selector string) {
	b.t.Helper()
	b.Wait(selector, "")
	b.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Type types into a field, once it is there.
func (b *Tab) Type(selector, text string) {
	b.t.Helper()
	b.Wait(selector, "")
	b.Do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// Press presses keys wherever the focus is. "\r" is Enter.
func (b *Tab) Press(keys string) { b.t.Helper(); b.Do(chromedp.KeyEvent(keys)) }

// Eval returns the value of a JavaScript expression as text.
func (b *Tab) Eval(expression string) string {
	b.t.Helper()
	value, err := run(b, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func textOf(selector string) string {
	quoted, _ := json.Marshal(selector) // a text always encodes
	return fmt.Sprintf(
		`[...document.querySelectorAll(%s)].map(e => (e.innerText ?? e.textContent) + "\n").join("")`,
		quoted,
	)
}

// Text returns what the matching elements show, each ended by a line break.
func (b *Tab) Text(selector string) string { b.t.Helper(); return b.Eval(textOf(selector)) }

// Wait waits, across page loads, until the page is loaded and a matching element shows text.
func (b *Tab) Wait(selector, text string) {
	b.t.Helper()
	quoted, _ := json.Marshal(text) // a text always encodes
	b.Until(fmt.Sprintf(`(shown => shown !== "" && shown.includes(%s))(%s)`, quoted, textOf(selector)))
}

// Until waits, across page loads, until the page is loaded and a JavaScript condition holds.
func (b *Tab) Until(condition string) {
	b.t.Helper()
	for end := time.Now().Add(timeout); time.Now().Before(end); time.Sleep(25 * time.Millisecond) {
		holds, err := run(b, chromedp.Evaluate[bool](`document.readyState === "complete" && (`+condition+`)`))
		if err == nil && holds {
			return
		}
	}
	b.t.Fatalf("at %s, this never held: %s\n%s", b.Eval("location.href"), condition, b.Text("body"))
}

// Look checks that the page fits a laptop and a phone, and is accessible. If GAVEL_SCREENSHOTS names a folder, it saves
// a picture of each there, light and dark.
func (b *Tab) Look(name string) {
	b.t.Helper()
	for _, width := range []int64{390, 1280} {
		b.Do(chromedp.EmulateViewport(width, 800))
		if over := b.Eval("document.documentElement.scrollWidth - innerWidth"); over != "0" {
			b.t.Errorf("%s is %s pixels too wide for a screen of %d", name, over, width)
		}
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			view := fmt.Sprintf("%s-%d-%s", name, width, scheme)
			if (scheme == "dark") == (width < 1000) { // each width and each scheme once
				b.audit(view)
			}
			if dir := os.Getenv("GAVEL_SCREENSHOTS"); dir != "" {
				b.save(filepath.Join(dir, view+".png"))
			}
		}
	}
}

func (b *Tab) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	if err != nil {
		b.t.Fatal(err)
	}
}

// audit fails on what axe-core finds serious, if it is among $GAVEL_NODE_MODULES.
func (b *Tab) audit(view string) {
	b.t.Helper()
	modules := os.Getenv("GAVEL_NODE_MODULES")
	if modules == "" {
		return
	}
	axe, err := os.ReadFile(filepath.Join(modules, "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	b.Eval("window.axe || (() => {" + string(axe) + "\n})()")
	b.Eval(
		`(window.found = null, axe.run({resultTypes: ["violations"], preload: false}).then(r => window.found = r.violations
		.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html).join("\n")))`,
	)
	b.Until("window.found !== null")
	if found := b.Eval("window.found"); found != "" {
		b.t.Errorf("%s is hard to use:\n%s", view, found)
	}
}

func (b *Tab) save(path string) {
	b.t.Helper()
	picture, err := run(b, chromedp.FullScreenshot(100))
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, picture, 0o644)); err != nil {
		b.t.Fatal(err)
	}
}

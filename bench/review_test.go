//go:build unix

package bench

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// BenchmarkReview times the pages for labelling and review in an open run of 100,000 trials, of which
// a tenth wait for a person. A form's time includes the page that it leads to.
func BenchmarkReview(b *testing.B) {
	dir := b.TempDir()
	write(
		b,
		dir,
		"gavel.yaml",
		fmt.Sprintf(
			"cases: cases.jsonl\njudge: {model: 'openai:judge', base_url: %q}\ncriteria: {polite: {pass: Is polite., fail: Is rude.}}",
			serve(b, ""),
		),
	)
	writeLines(b, dir, "cases.jsonl", 100_000, func(i int) string {
		return fmt.Sprintf(`{"id":"case-%d","question":"Hi","answer":"Hello.","high_stakes":%t}`, i, i%10 == 0)
	})
	measure(b, dir, 3, program("gavel", "run"))
	cmd := program("gavel", "serve", "--addr", "127.0.0.1:0", "--json")
	cmd.Dir = dir
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	defer func() { must(0, cmd.Process.Signal(os.Interrupt)); must(0, cmd.Wait()) }()
	base, times := gjson.Get(must(out.ReadString('\n')), "url").Str, map[string]time.Duration{}

	// visit returns where the page's ballot is sent, if it has one.
	visit := func(name, path string, form url.Values) string {
		r := must(
			http.NewRequest(
				map[bool]string{true: "GET", false: "POST"}[form == nil],
				base+path,
				strings.NewReader(form.Encode()),
			),
		)
		r.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Cookie": {"gavel_rater=Ana"}}
		began := time.Now()
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			b.Fatal(err)
		}
		page := string(must(io.ReadAll(response.Body)))
		times[name] += time.Since(began)
		if response.Body.Close() != nil || response.StatusCode > http.StatusAccepted {
			b.Fatalf("%s: %s", path, page)
		}
		_, action, _ := strings.Cut(page, `id="ballot" method="post" action="`)
		action, _, _ = strings.Cut(action, `"`)
		return strings.ReplaceAll(action, "&amp;", "&")
	}
	for visit("open", "/review", nil) == "" { // until the run has been read, a page says that it is busy
	}
	task := visit("draw", "/label/draw", url.Values{"run": {"1"}})
	once := times
	for times = map[string]time.Duration{}; b.Loop(); {
		visit("decide", visit("queue", "/review?at=5000", nil), url.Values{"label": {"pass"}})
		visit("label", task, url.Values{"label": {"pass"}})
		visit("samples", "/label", nil)
	}
	b.ReportMetric(0, "ns/op")
	for name, took := range times {
		once[name] = took / time.Duration(b.N)
	}
	for name, took := range once {
		b.ReportMetric(took.Seconds()*1000, name+"-ms")
	}
}

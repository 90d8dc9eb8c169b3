//go:build unix

package bench

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// startUI starts `gavel serve` in dir, and returns once it is ready. stop returns what it took in all.
func startUI(b *testing.B, dir string) (url string, stop func() rig.Cost) {
	out, in := io.Pipe()
	cmd := program("gavel", "serve", "--addr", "127.0.0.1:0", "--json")
	cmd.Dir, cmd.Stdout = dir, in
	ended := make(chan rig.Cost, 1)
	go func() {
		used, err := rig.Measure(cmd)
		in.CloseWithError(err)
		ended <- used
	}()
	url = gjson.Get(must(bufio.NewReader(out).ReadString('\n')), "url").String()
	stop = sync.OnceValue(func() rig.Cost {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		return <-ended
	})
	b.Cleanup(func() { stop() })
	for status, _ := fetch(http.Get(url + "/readyz")); status != http.StatusOK; status, _ = fetch(http.Get(url + "/readyz")) {
		time.Sleep(50 * time.Millisecond)
	}
	return url, stop
}

func fetch(response *http.Response, err error) (status int, body string) {
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// timePage returns the milliseconds until a page has a text. Being told to ask again does not count.
func timePage(b *testing.B, url, text string) float64 {
	began := time.Now()
	status, body := fetch(http.Get(url))
	for status == http.StatusAccepted {
		status, body = fetch(http.Get(url))
	}
	if status != http.StatusOK || !strings.Contains(body, text) {
		b.Fatalf("%s: status %d, and no %q:\n%s", url, status, text, body)
	}
	return float64(time.Since(began).Microseconds()) / 1000
}

const pagesSuite = `name: bench
cases: cases.jsonl
checks: [{not_contains: Unknown}, {max_length: 900}]
buckets: {b0: {}, b1: {}, b2: {}, b3: {}, b4: {}}
`

// BenchmarkGrid times the first request for the grid of 6 variants by 10,000 cases.
func BenchmarkGrid(b *testing.B) {
	dir := b.TempDir()
	const suite = "cases: cases.jsonl\nchecks: [{max_length: 900}]\nmatrix: {system: [a, b, c, d, e, f]}\n"
	write(b, dir, "gavel.yaml", suite+fmt.Sprintf(`target: {model: "openai:app", base_url: %q}`, serve(b, "")))
	writeLines(b, dir, "cases.jsonl", 10_000, rig.Case)
	measure(b, dir, 0, program("gavel", "run", "--variants", "all", "--concurrency", "64"))
	var waited float64
	for b.Loop() {
		url, stop := startUI(b, dir)
		waited += timePage(b, url+"/runs/1/variants", "10000/10000")
		stop()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(waited/float64(b.N), "first-ms")
}

// BenchmarkPages serves three runs of 100,000 trials. "first-ms" is a page's first request to a server
// that has just become ready, and "startup" the wait for that. "edited" is a run's page after an edit
// of the suite or its labels, and "cold" that of an older run, which was not read ahead.
func BenchmarkPages(b *testing.B) {
	dir := b.TempDir()
	write(b, dir, "gavel.yaml", pagesSuite)
	for _, every := range []int{53, 47, 31} {
		writeLines(b, dir, "cases.jsonl", 100_000, func(i int) string {
			answer := strings.Repeat("It arrives within 3 to 5 working days, and you can change the address until it ships. ", 5)
			if i%every == 0 {
				answer += "Unknown."
			}
			locale := []string{"en", "de"}[i%2]
			fields := fmt.Sprintf(`,"bucket":"b%d","locale":%q,"tags":["t%d"],"answer":%q}`, i%5, locale, i%9, answer)
			return strings.TrimSuffix(rig.Case(i), "}") + fields
		})
		measure(b, dir, 1, program("gavel", "run"))
	}
	began := time.Now()
	url, stop := startUI(b, dir)
	startup := time.Since(began).Seconds()
	for _, p := range []struct{ name, path, text string }{
		{"runs", "/", "Run 3"},
		{"run", "/runs/3", "1–30 of 100000"},
		{"last-page", "/runs/3?page=3334", "case-99999"},
		{"filtered", "/runs/3?outcome=fail&bucket=b1&locale=de&tag=t4", "case-31"},
		{"search-rare", "/runs/3?q=order+77777", "case-77777"},
		{"search-common", "/runs/3?q=working+days", "of 100000"},
		{"trial", "/runs/3/case?id=case-99999", "order 99999"},
		{"diff", "/diff?old=2&new=3&page=100", "<ins>"},
		{"review", "/review?run=3", "Run 3"},
		{"label", "/label", "Label"},
	} {
		first := timePage(b, url+p.path, p.text)
		b.Run(p.name, func(b *testing.B) {
			for b.Loop() {
				timePage(b, url+p.path, p.text)
			}
			b.ReportMetric(first, "first-ms")
		})
	}
	cold := timePage(b, url+"/runs/1", "of 100000")
	_ = os.Chtimes(dir+"/gavel.yaml", began, began)
	edited, used := timePage(b, url+"/runs/3", "of 100000"), stop()
	b.Run("server", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(startup, "startup-s")
		b.ReportMetric(edited, "edited-ms")
		b.ReportMetric(cold, "cold-ms")
		b.ReportMetric(used.Megabytes, "peak-MB")
	})
}

// BenchmarkIntake sends captured traces under new ids, in exports of about 512 spans as the SDKs do,
// from four senders. Memory is flat if the peak stays the same for four times the spans.
func BenchmarkIntake(b *testing.B) {
	const senders, batch = 4, 512
	judge, captured := serve(b, ""), new(tracepb.TracesData)
	if err := proto.Unmarshal(must(os.ReadFile("../internal/monitor/testdata/genai.pb")), captured); err != nil {
		b.Fatal(err)
	}
	for _, work := range []struct {
		sample float64
		spans  int
	}{{0.05, 100_000}, {0.05, 400_000}, {1, 50_000}, {1, 200_000}} {
		b.Run(fmt.Sprintf("sample=%v/spans=%d", work.sample, work.spans), func(b *testing.B) {
			for b.Loop() {
				dir := b.TempDir()
				write(b, dir, "gavel.yaml", fmt.Sprintf(monitorSuite, judge, work.sample))
				url, stop := startUI(b, dir)
				var sending sync.WaitGroup
				var sent [senders]int
				began := time.Now()
				for sender := range senders {
					sending.Go(func() {
						for export := newExports(captured, sender); sent[sender] < work.spans/senders; {
							body, n := export(batch)
							status, reply := fetch(http.Post(url+"/v1/traces", "application/x-protobuf", bytes.NewReader(body)))
							if status != http.StatusOK {
								b.Errorf("status %d: %s", status, reply)
							}
							sent[sender] += n
						}
					})
				}
				sending.Wait()
				seconds, total := time.Since(began).Seconds(), sent[0]*senders
				timePage(b, url+"/metrics", fmt.Sprintf("spans_total{suite=\"bench\"} %d\n", total))
				used := stop()
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(total)/seconds, "spans/s")
				b.ReportMetric(float64(total)/used.CPUSeconds, "spans/cpu-s")
				b.ReportMetric(used.Megabytes, "peak-MB")
			}
		})
	}
}

// newExports returns a function that makes an export of at least so many spans.
func newExports(captured *tracepb.TracesData, sender int) func(least int) (body []byte, spans int) {
	own, round := proto.CloneOf(captured), uint32(0)
	return func(least int) (body []byte, spans int) {
		for ; spans < least; round++ {
			for _, resource := range own.ResourceSpans {
				for _, scope := range resource.ScopeSpans {
					for _, span := range scope.Spans {
						span.TraceId[4] = byte(sender)
						binary.BigEndian.PutUint32(span.TraceId, round)
						spans++
					}
				}
			}
			body = must(proto.MarshalOptions{}.MarshalAppend(body, own)) // messages that follow each other merge
		}
		return body, spans
	}
}

//go:build unix

package bench

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

func startUI(b *testing.B, dir string) *rig.UI {
	ui := must(rig.StartUI(must(bin()), dir))
	b.Cleanup(func() { ui.Stop() })
	return ui
}

// BenchmarkPages serves three runs of 100,000 trials. "first-ms" is a page's first request to a server
// that has just become ready, and "startup" the wait for that. "edited" is a run's page after an edit
// of the suite or its labels, and "cold" that of an older run, which was not read ahead.
func BenchmarkPages(b *testing.B) {
	dir := b.TempDir()
	must(0, rig.StoreRuns(must(bin()), dir, 100_000))
	began := time.Now()
	ui := startUI(b, dir)
	startup := time.Since(began).Seconds()
	for _, p := range []struct{ name, path, text string }{
		{"runs", "/", "Run 3"},
		{"run", "/runs/3", "1–30 of 100000"},
		{"last-page", "/runs/3?page=3334", "case-99999"},
		{"filtered", "/runs/3?outcome=fail&bucket=b1&locale=de&tag=t4", "case-31"},
		{"search-rare", "/runs/3?q=order+77777", "case-77777"},
		{"search-common", "/runs/3?q=working+days", "of 100000"},
		{"trial", "/runs/3/case?id=case-99999", "order 99999"},
		{"diff", "/diff?old=2&new=3&page=100", "Unknown."},
		{"review", "/review?run=3", "Run 3"},
		{"label", "/label", "Label"},
	} {
		first := must(ui.TimePage(p.path, p.text))
		b.Run(p.name, func(b *testing.B) {
			for b.Loop() {
				must(ui.TimePage(p.path, p.text))
			}
			b.ReportMetric(first, "first-ms")
		})
	}
	cold := must(ui.TimePage("/runs/1", "of 100000"))
	_ = os.Chtimes(dir+"/gavel.yaml", began, began)
	edited, used := must(ui.TimePage("/runs/3", "of 100000")), ui.Stop()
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
				write(b, dir, "gavel.yaml", fmt.Sprintf(rig.MonitorSuite, judge, work.sample))
				ui := startUI(b, dir)
				var sending sync.WaitGroup
				var sent [senders]int
				began := time.Now()
				for sender := range senders {
					sending.Go(func() {
						for export := newExports(captured, sender); sent[sender] < work.spans/senders; {
							body, n := export(batch)
							//nolint:bodyclose // Read closes it
							status, reply, err := rig.Read(http.Post(ui.URL+"/v1/traces", "application/x-protobuf", bytes.NewReader(body)))
							if status != http.StatusOK {
								b.Errorf("status %d: %s %v", status, reply, err)
							}
							sent[sender] += n
						}
					})
				}
				sending.Wait()
				seconds, total := time.Since(began).Seconds(), sent[0]*senders
				must(ui.TimePage("/metrics", fmt.Sprintf("spans_total{suite=\"bench\"} %d\n", total)))
				used := ui.Stop()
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

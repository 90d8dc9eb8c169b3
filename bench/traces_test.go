//go:build unix

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/gavel-eval/gavel/bench/internal/rig"
	"github.com/gavel-eval/gavel/internal/testkit/traced"
)

// BenchmarkTraces runs 2,000 trials, 64 at once, against a service that takes 100 ms and exports four spans with
// each reply. It exports them whether or not the run takes them, so the difference is Gavel's.
func BenchmarkTraces(b *testing.B) {
	const trials = 2000
	listen := must(traced.FreeAddress())
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	defer elsewhere.Close()
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		traceparent, to := r.Header.Get("traceparent"), listen
		if traceparent == "" {
			to = elsewhere.Listener.Addr().String()
		}
		root := traced.Root(traceparent)
		node := root.Child(0, 400)
		spans := []traced.Span{
			root,
			node,
			node.Tool("find", `{"order":7}`, rig.Sentence),
			node.Model(rig.Case(1), rig.Sentence),
		}
		go func() { _ = traced.Export(to, "", spans...) }() // a trace that is lost fails the run
		_, _ = io.WriteString(w, rig.Sentence)
	}))
	defer app.Close()
	run := func(trials int, traces, check string) cost {
		dir := b.TempDir()
		write(b, dir, "gavel.yaml", fmt.Sprintf(
			"name: bench\ncases: cases.jsonl\ntarget: {http: %s, concurrency: 64, traces: %s}\nchecks: [%s]",
			app.URL,
			traces,
			check,
		))
		writeLines(
			b,
			dir,
			"cases.jsonl",
			trials,
			func(i int) string { return fmt.Sprintf(`{"input": "Where is order %d?"}`, i) },
		)
		return measure(b, dir, 0, program("gavel", "run"))
	}
	settings, calls := fmt.Sprintf("{listen: %q}", listen), "{tools: {required: [find]}}"
	var untraced, few, many cost
	for b.Loop() {
		untraced, few, many = run(
			trials,
			"false",
			"{contains: days}",
		), run(
			trials,
			settings,
			calls,
		), run(
			10*trials,
			settings,
			calls,
		)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(untraced.seconds, "untraced-s")
	b.ReportMetric(few.seconds/untraced.seconds, "x-untraced")
	b.ReportMetric(few.megabytes, "peak-MB")
	b.ReportMetric(many.megabytes, "peak-MB-at-10x")
}

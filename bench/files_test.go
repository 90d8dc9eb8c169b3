//go:build unix

package bench

import (
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"
)

const (
	photoBytes = 1 << 20
	// mostPhotos bounds the disk that a benchmark takes. Further cases use the same photos again.
	mostPhotos = 2000
)

// A photoJob is a folder of cases with a photo each, and a server that counts what it is sent.
type photoJob struct {
	dir, url string
	cases    int
	received atomic.Int64
}

func newPhotoJob(b *testing.B, cases int, latency time.Duration) *photoJob {
	j := &photoJob{dir: b.TempDir(), cases: cases}
	// The fake model server would parse each request, and so take more of the processor than any client.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.received.Add(must(io.Copy(io.Discard, r.Body)))
		time.Sleep(latency)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"It is cracked."},"finish_reason":"stop"}]}`)
	}))
	b.Cleanup(server.Close)
	j.url = server.URL + "/v1"
	photo := make([]byte, photoBytes)
	must(rand.NewChaCha8([32]byte{}).Read(photo))
	copy(photo, "\xff\xd8\xff\xd9")
	for i := range min(cases, mostPhotos) {
		binary.BigEndian.PutUint32(photo[photoBytes-4:], uint32(i))
		must(0, os.WriteFile(filepath.Join(j.dir, fmt.Sprint(i, ".jpg")), photo, 0o666))
	}
	writeLines(b, j.dir, "cases.jsonl", cases, func(i int) string {
		return fmt.Sprintf(`{"question":"Is mug %d broken?","attachments":["%d.jpg"]}`, i, i%mostPhotos)
	})
	return j
}

// measure fails unless the program sent every photo.
func (j *photoJob) measure(b *testing.B, cmd *exec.Cmd) cost {
	j.received.Store(0)
	used := measure(b, j.dir, 0, cmd)
	if sent := j.received.Load(); sent < int64(j.cases)*photoBytes*4/3 {
		b.Fatalf("%s sent only %d bytes", cmd, sent)
	}
	return used
}

func (j *photoJob) gavel(b *testing.B) cost {
	must(0, os.RemoveAll(filepath.Join(j.dir, ".gavel")))
	const suite = "cases: cases.jsonl\nchecks: [{contains: cracked}]\ntarget: {model: \"openai:app\", base_url: %q}\n"
	write(b, j.dir, "gavel.yaml", fmt.Sprintf(suite, j.url))
	return j.measure(b, program("gavel", "run", "--concurrency", "16"))
}

func (j *photoJob) promptfoo(b *testing.B, home string) cost {
	write(b, j.dir, "prompt.json", `[{"role":"user","content":[{"type":"text","text":"{{question}}"},`+
		`{"type":"image_url","image_url":{"url":"{{photo}}"}}]}]`)
	writeLines(b, j.dir, "tests.jsonl", j.cases, func(i int) string {
		return fmt.Sprintf(`{"vars":{"question":"Is mug %d broken?","photo":"file://%d.jpg"}}`, i, i%mostPhotos)
	})
	write(b, j.dir, "promptfooconfig.yaml", fmt.Sprintf(`prompts: [file://prompt.json]
providers: [{id: "openai:chat:app", config: {apiBaseUrl: %q, apiKey: none}}]
defaultTest: {assert: [{type: contains, value: cracked}]}
tests: file://tests.jsonl
`, j.url))
	cmd := exec.Command(filepath.Join(home, "node/bin/node"), filepath.Join(home, "node_modules/.bin/promptfoo"),
		"eval", "--max-concurrency", "16", "--no-table", "--no-progress-bar", "--no-cache")
	cmd.Env = append(os.Environ(), "PROMPTFOO_CONFIG_DIR="+b.TempDir(), "PROMPTFOO_DISABLE_TELEMETRY=1",
		"PROMPTFOO_DISABLE_UPDATE=1", "PROMPTFOO_DISABLE_REMOTE_GENERATION=1", "PROMPTFOO_DISABLE_SHARING=1")
	return j.measure(b, cmd)
}

// BenchmarkPhotos holds a run whose cases have a photo of 1 MB each against a bare loop that sends the same bytes.
// For the smallest size it also runs promptfoo, if GAVEL_PROMPTFOO names its folder.
func BenchmarkPhotos(b *testing.B) {
	for _, cases := range []int{200, 2000, 20_000} {
		for _, latency := range []time.Duration{0, 200 * time.Millisecond} {
			b.Run(fmt.Sprint(cases, "_", latency), func(b *testing.B) {
				j := newPhotoJob(b, cases, latency)
				reportCost(b, func() cost {
					bare, own := j.measure(b, program("bare", j.url, "cases.jsonl", "16")), j.gavel(b)
					b.ReportMetric(bare.seconds, "bare-s")
					b.ReportMetric(bare.megabytes, "bare-MB")
					b.ReportMetric(own.seconds/bare.seconds, "x-bare")
					if home := os.Getenv("GAVEL_PROMPTFOO"); home != "" && cases == 200 && latency > 0 {
						peer := j.promptfoo(b, home)
						b.ReportMetric(peer.seconds, "promptfoo-s")
						b.ReportMetric(peer.megabytes, "promptfoo-MB")
					}
					return own
				})
			})
		}
	}
}

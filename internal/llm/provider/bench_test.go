package provider

import (
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// BenchmarkCall sets a call beside a bare net/http one. Both include the server's work.
func BenchmarkCall(b *testing.B) {
	const concurrency = 64
	r := setUp(b, call.Options{Concurrency: concurrency})
	r.Set(fake.Config{})
	text := strings.Repeat("Do you ship to Norway? ", 40)
	client := r.open(b, llm.Config{APIKeyEnv: "KEY"})
	bare := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	body := `{"model":"app","messages":[{"role":"user","content":"` + text + `"}]}`
	run := func(name string, call func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetParallelism(max(concurrency/runtime.GOMAXPROCS(0), 1))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := call(); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
	run("bare", func() error {
		resp, err := bare.Post(r.url+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		_, err = io.ReadAll(resp.Body)
		return err
	})
	run("client", func() error {
		_, err := client.Complete(b.Context(), ask(text))
		return err
	})
}

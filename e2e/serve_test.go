//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

// A served is a process of `gavel serve`.
type served struct {
	*testing.T
	cmd  *exec.Cmd
	url  string
	logs bytes.Buffer
}

func (s *served) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func startServe(t *testing.T, dir string) *served {
	s := &served{T: t, cmd: exec.Command("gavel", "serve", "--addr", "127.0.0.1:0", "--json")}
	s.cmd.Dir, s.cmd.Stderr, s.cmd.Env = dir, &s.logs, append(os.Environ(), "TMPDIR="+t.TempDir())
	out, err := s.cmd.StdoutPipe()
	s.check(err)
	s.check(s.cmd.Start())
	t.Cleanup(func() { _, _ = s.cmd.Process.Kill(), s.cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	s.check(err)
	s.url = gjson.Get(line, "url").String()
	return s
}

func (s *served) body(response *http.Response, err error) string {
	s.Helper()
	s.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.check(err)
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s\n%s", response.Request.URL, response.Status, body)
	}
	return string(body)
}

func TestATraceSurvivesAKill(t *testing.T) {
	const suite = `name: shop
cases: cases.jsonl
judge: {model: "openai:judge", base_url: %q}
buckets: {regressions: {criteria: [groundedness]}}
monitor: {criteria: [groundedness], sample: 1}
`
	for _, convention := range []string{"genai", "openinference"} {
		t.Run(convention, func(t *testing.T) {
			t.Parallel()
			judge := fake.New(fake.Config{Rules: []fake.Rule{{Hang: true}}}) // so that nothing is graded before the kill
			models, dir, s := httptest.NewServer(judge), t.TempDir(), &served{T: t}
			t.Cleanup(models.Close)
			cases := filepath.Join(dir, "cases.jsonl")
			s.check(os.WriteFile(filepath.Join(dir, "gavel.yaml"), fmt.Appendf(nil, suite, models.URL+"/v1"), 0o666))
			s.check(
				os.WriteFile(
					cases,
					[]byte(`{"bucket":"regressions","question":"Open?","context":"Always open.","answer":"Yes."}`+"\n"),
					0o666,
				),
			)
			payload, err := os.ReadFile("../internal/monitor/testdata/" + convention + ".pb")
			s.check(err)

			s = startServe(t, dir)
			s.body(http.Post(s.url+"/v1/traces", "application/x-protobuf", bytes.NewReader(payload)))
			s.check(s.cmd.Process.Kill())
			_ = s.cmd.Wait()

			judge.Set(
				fake.Config{
					Rules: []fake.Rule{
						{User: []string{"arrives tomorrow"}, Reply: new(`{"explanation":"No date is given.","verdict":"fail"}`)},
					},
				},
			)
			s = startServe(t, dir)
			for end := time.Now().Add(time.Minute); !strings.Contains(s.body(http.Get(s.url+"/metrics")), `stage="graded"} 2`); time.Sleep(100 * time.Millisecond) {
				if time.Now().After(end) {
					t.Fatal("the traces were not graded:\n", s.body(http.Get(s.url+"/metrics")))
				}
			}
			failures := s.body(http.Get(s.url + "/runs/traffic?outcome=fail"))
			ids := regexp.MustCompile(`/runs/traffic/case\?id=(\w+)`).FindAllStringSubmatch(failures, -1)
			if len(ids) != 1 || !strings.Contains(failures, "No date is given.") {
				t.Fatal("the failure is not shown:\n", failures)
			}
			trial := s.body(http.Get(s.url + ids[0][0]))
			if !strings.Contains(trial, "Order 17 has shipped.") || !strings.Contains(trial, "find_order") {
				t.Fatal("the trial lacks its tool call:\n", trial)
			}
			for range 2 {
				s.body(http.PostForm(s.url+"/runs/traffic/promote?id="+ids[0][1], map[string][]string{"confirmed": {"yes"}}))
			}
			written, err := os.ReadFile(cases)
			s.check(err)
			if bytes.Count(written, []byte("Where is my order?")) != 1 || bytes.Contains(written, []byte("jana@")) {
				t.Errorf("the cases are:\n%s", written)
			}

			s.body(http.Get(s.url + "/readyz"))
			s.check(s.cmd.Process.Signal(syscall.SIGTERM))
			s.check(s.cmd.Wait())
			logs := s.logs.String()
			if !strings.Contains(logs, `"msg":"stopping"`) ||
				!strings.Contains(logs, `"path":"/runs/traffic/promote","status":303`) {
				t.Errorf("the logs are:\n%s", logs)
			}
		})
	}
}

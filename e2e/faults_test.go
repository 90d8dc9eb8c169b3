//go:build linux

package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/testkit/fake"
)

const shopSuite = `name: shop
cases: cases.jsonl
target: {model: "openai:app", base_url: "${FAKE}"}
judge: {model: "openai:judge", base_url: "${FAKE}"}
trials: 2
checks: [{not_contains: TODO}]
criteria:
  polite: {pass: Is polite., fail: Is rude.}
  safe: {pass: Is safe., fail: Is unsafe., veto: true}
`

func newShop(t *testing.T, cases int) (*folder, *fake.Server) {
	models := fake.New(fake.Config{Rules: []fake.Rule{
		{Model: "judge", User: []string{"RUDE"}, Reply: new(`{"explanation":"It insults.","verdict":"fail"}`)},
		{Model: "judge", User: []string{"MURKY"}, Reply: new(`{"explanation":"Unclear.","verdict":"unknown"}`)},
	}})
	f := newFolder(t, models)
	var lines []string
	for i := range cases {
		lines = append(
			lines,
			fmt.Sprintf(
				`{"id":"c%d","question":"%s %[1]d"}`+"\n",
				i,
				[]string{"Hi", "RUDE", "Hello", "TODO", "Hey", "MURKY"}[i%6],
			),
		)
	}
	f.write("gavel.yaml", shopSuite)
	f.write("cases.jsonl", lines...)
	return f, models
}

// The seed fixes the moments as far as a test can: after so many calls, and then so long.
func TestKilledRunsResumeToTheSameSummary(t *testing.T) {
	t.Parallel()
	const kills, concurrency = 50, 2
	f, models := newShop(t, 24)
	summary := func(report string) string {
		return gjson.Get(report, "[decision,total,buckets,criteria,rules,findings,usage.app.calls]").Raw
	}
	began := time.Now()
	f.gavel(0, "runs", "--db", "none.db")
	startup := time.Since(began)
	want, calls := summary(f.gavel(1, "run", "--json", "--no-cache", "--db", "unbroken.db")), models.Stats().Calls

	random := rand.New(rand.NewPCG(11, 50))
	for killed, round := 0, 0; killed < kills; round++ {
		models.Reset()
		db, before := fmt.Sprintf("--db=%d.db", round), killed
		for started := false; ; killed++ {
			// A kill may come before there is a run to resume, or even a whole store.
			started = started || gjson.Get(f.gavel(0, "runs", "--json", db), "#").Int() > 0
			p := f.command(
				"gavel",
				"run",
				"--no-cache",
				db,
				fmt.Sprint("--concurrency=", concurrency),
				fmt.Sprint("--resume=", started),
			)
			due, pause := models.Stats().Calls+1+random.IntN(calls/5), time.Duration(random.Int64N(int64(2*time.Millisecond)))
			if !started && killed-before < 3 || random.IntN(5) == 0 {
				due, pause = 0, time.Duration(random.Float64()*2*float64(startup))
			}
			if !f.kill(p, func() bool { return killed < kills && models.Stats().Calls >= due }, pause) {
				if p.ProcessState.ExitCode() != 1 {
					t.Fatalf("after %d kills: %v\n%s", killed, p.ProcessState, &p.stderr)
				}
				break
			}
		}
		if got := summary(f.gavel(0, "show", "--json", db)); got != want {
			t.Fatalf("after %d kills:\n got %s\nwant %s", killed, got, want)
		}
		// Only the trials under way are paid again.
		if again := models.Stats().Calls - calls; again > (killed-before)*6*concurrency {
			t.Errorf("%d kills had %d calls paid again", killed-before, again)
		}
	}
}

// kill starts p, and kills it a pause after it is due. It reports false if p ended first.
func (f *folder) kill(p *process, due func() bool, pause time.Duration) bool {
	f.check(p.Start())
	ended := make(chan struct{})
	go func() {
		_ = p.Wait()
		close(ended)
	}()
	for !due() {
		select {
		case <-ended:
			return false
		case <-time.After(200 * time.Microsecond):
		}
	}
	time.Sleep(pause)
	_ = p.Process.Kill() // it may have ended
	<-ended
	return !p.ProcessState.Exited()
}

func TestReadOnlyFolderLosesNothing(t *testing.T) {
	t.Parallel()
	f, _ := newShop(t, 2)
	f.write("labels/ana.jsonl", `{"question":"Hi","answer":"Hello.","criterion":"polite","label":"pass"}`+"\n")
	f.gavel(1, "run", "-o", "run.jsonl", "--record", "replies.jsonl")
	f.gavel(3, "calibrate")
	kept := map[string]string{}
	for _, name := range []string{"run.jsonl", "replies.jsonl", "calibration.json", "labels/ana.jsonl"} {
		kept[name] = f.read(name)
	}

	elsewhere := t.TempDir()
	f.env = append(f.env, "TMPDIR="+elsewhere)
	f.check(os.Chmod(elsewhere, 0o777))
	f.check(os.Chmod(filepath.Dir(elsewhere), 0o755))
	f.expect(f.command("chmod", "-R", "a=rX", "."), 0, "")
	t.Cleanup(func() { f.expect(f.command("chmod", "-R", "u+w", "."), 0, "") })
	db := " --db " + filepath.Join(elsewhere, "gavel.db")
	for _, tt := range []struct {
		args string
		code int
		want string
	}{
		{"run", 3, "make its folder writable, or name another store with --db"},
		{"gate run.jsonl", 1, "FAIL"},
		{"run --case c0 -o run.jsonl" + db, 3, "write run.jsonl: permission denied; the run is kept"},
		{"gate latest" + db, 0, "PASS"},
		{"baseline latest run.jsonl" + db, 2, "run.jsonl: cannot be written: permission denied"},
		{"run --record replies.jsonl" + db, 2, "replies.jsonl: cannot be written"},
		{"calibrate" + db, 3, "write calibration.json: permission denied"},
		{"review latest c0 polite fail --rater ana" + db, 3, "labels/ana.jsonl: permission denied"},
	} {
		p := f.command("gavel", strings.Fields(tt.args)...)
		if os.Getuid() == 0 { // root may write anywhere; another user cannot reach this program by its path
			p.Path = "/proc/self/exe"
			p.SysProcAttr = &syscall.SysProcAttr{
				Credential: &syscall.Credential{Uid: 65534, Gid: 65534},
			}
		}
		f.expect(p, tt.code, tt.want)
	}
	for name, text := range kept {
		if f.read(name) != text {
			t.Errorf("%s changed", name)
		}
	}
}

func TestBrokenServersGiveErrors(t *testing.T) {
	t.Parallel()
	const whole = `{"answer":"Hi.","choices":[{"finish_reason":"stop","message":{"content":"{\"verdict\":\"pass\"}"}}]}`
	for _, tt := range []struct {
		name, timeout, want string
		serve               http.HandlerFunc
	}{
		{"hangs", "200ms", "timed out", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		{"drips", "200ms", "timed out", func(w http.ResponseWriter, r *http.Request) {
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, " ")
				_ = http.NewResponseController(w).Flush()
				time.Sleep(10 * time.Millisecond)
			}
		}},
		{"drops", "1m", "the connection failed", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"breaks off", "1m", "broke off", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "999") // what has come would pass
			_, _ = io.WriteString(w, whole)
		}},
	} {
		for role, suite := range map[string]string{
			"app":   "checks: [{max_length: 999}]\ntarget: {http: '${FAKE}', timeout: %s}",
			"judge": "criteria: {polite: {pass: Is polite., fail: Is rude.}}\njudge: {model: 'openai:judge', base_url: '${FAKE}', timeout: %s}",
		} {
			t.Run(role+" "+tt.name, func(t *testing.T) {
				t.Parallel()
				f := newFolder(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					tt.serve(w, r)
				}))
				f.write("gavel.yaml", "cases: cases.jsonl\n", fmt.Sprintf(suite, tt.timeout))
				f.write("cases.jsonl", `{"question":"Hi","answer":"Hello."}`)
				if got := gjson.Get(f.expect(f.command("gavel", "run", "--json"), 3, tt.want), "total.error").Int(); got != 1 {
					t.Errorf("%d errors, want 1", got)
				}
			})
		}
	}
}

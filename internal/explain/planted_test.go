package explain_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gavel-eval/gavel/internal/cli"
	"github.com/gavel-eval/gavel/internal/explain"
)

type row = map[string]any

// A shop is a suite of recorded answers in a folder.
type shop struct {
	t   *testing.T
	dir string
}

func newShop(t *testing.T, suite string, cases []row) shop {
	s := shop{t, t.TempDir()}
	s.write("gavel.yaml", "name: shop\ncases: cases.jsonl\n"+suite)
	s.setCases(cases)
	return s
}

func (s shop) write(name, content string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(data)
}

func (s shop) setCases(cases []row) {
	var lines bytes.Buffer
	for _, c := range cases {
		if err := json.NewEncoder(&lines).Encode(c); err != nil {
			s.t.Fatal(err)
		}
	}
	s.write("cases.jsonl", lines.String())
}

// gavel runs a command that must exit with the given code.
func (s shop) gavel(exit int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	args = append(append([]string{"gavel"}, args...), "-s", s.dir)
	if got := cli.Run(s.t.Context(), cli.Process{Args: args, Stdout: &out, Stderr: &errs}); got != exit {
		s.t.Fatalf("%v exits with %d, not %d:\n%s%s", args, got, exit, &out, &errs)
	}
	return out.String(), errs.String()
}

func (s shop) decode(v any, args ...string) {
	s.t.Helper()
	out, _ := s.gavel(0, append(append([]string{"explain"}, args...), "--json")...)
	if err := json.Unmarshal([]byte(out), v); err != nil {
		s.t.Fatal(err, out)
	}
}

func (s shop) explain(args ...string) (e explain.Explanation) {
	s.t.Helper()
	s.decode(&e, args...)
	return e
}

func (s shop) casesOf(c *explain.Cause) []string {
	var detail struct{ Cases []string }
	s.decode(&detail, "--cause", c.ID)
	return detail.Cases
}

// planted returns 1,000 cases whose ids start with what is wrong with them. Beside the causes there are failures with
// none, and innocent signs: an error that a retry mends, one that does no harm, and a tool that only some cases need.
func planted(random *rand.Rand, causes []string) (cases []row) {
	for i := range 1000 {
		fact, document := fmt.Sprintf("code %d", 1000+i), fmt.Sprint("doc", i)
		verify := row{"name": "verify_user", "arguments": row{"user": i}, "result": "ok"}
		order := row{"name": "get_order", "arguments": row{"id": i}, "result": "shipped"}
		calls := []row{verify, order}
		c := row{
			"question": fmt.Sprintf("Where is order %d?%s", i, strings.Repeat(" Please.", random.IntN(20))),
			"locale":   []string{"en", "de", "fr"}[random.IntN(3)], "tags": []string{fmt.Sprint("topic", random.IntN(8))},
			"metadata": row{"channel": []string{"web", "app"}[random.IntN(2)], "ticket": i},
		}
		wrong := fmt.Sprintf("Your order %d is somewhere on its way to you.", i)
		said, cause := wrong, "fine"
		if draw := random.IntN(100); draw < 3*len(causes) {
			cause = causes[draw/3]
		} else if draw >= 99 {
			cause = "noise"
		}
		retrieved := []row{{"id": document, "text": "Its " + fact + " is valid for 30 days."}}
		mention := fact
		switch cause {
		case "fine":
			said = fmt.Sprintf("Your order has the %s, for 30 days.", fact)
		case "tool":
			order["result"], order["error"] = nil, fmt.Sprintf("401 Unauthorized (request req_%x)", random.Uint32())
			said = "Sorry, I cannot reach your order."
		case "retrieval":
			retrieved = []row{{"id": "other", "text": "Opening hours."}}
		case "path":
			calls = []row{order}
		case "cut":
			said = fmt.Sprintf("Your order %d has been given the", i)
		case "repeat":
			said = "Please contact our support."
		case "expectation":
			mention = "30 days"
		case "locale":
			c["locale"] = "sk"
		}
		switch random.IntN(10) {
		case 0:
			calls = append([]row{{"name": "get_order", "error": "timeout"}}, calls...)
		case 1:
			calls = append(calls, row{"name": "log_event", "error": "503 Service Unavailable"})
		case 2:
			calls = append(calls, row{"name": "get_weather", "result": "sunny"})
		}
		c["id"], c["expected"] = fmt.Sprintf(
			"%s-%d",
			cause,
			i,
		), row{
			"must_mention": []string{mention},
			"documents":    []string{document},
		}
		c["answer"] = row{"text": said, "tool_calls": calls, "documents": retrieved}
		cases = append(cases, c)
	}
	return cases
}

func TestFindsFivePlantedCauses(t *testing.T) {
	all := []string{"tool", "retrieval", "path", "cut", "repeat", "expectation", "locale"}
	want := map[string]string{
		"tool": "tool get_order fails: 401 Unauthorized", "retrieval": "retrieval Retrieval misses",
		"path": "model The path skips verify_user", "cut": "model The answer is cut off",
		"repeat": "model The same answer", "expectation": `model must_mention: Lacks "30 days"`,
		"locale": "model Cases with locale sk",
	}
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 31))
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		cases := planted(random, all[:5])
		s := newShop(t, "", cases)
		s.gavel(1, "run")
		e := s.explain()
		right, sum := map[string]int{}, e.Unexplained
		for _, c := range e.Causes {
			sum += c.Count
			for _, id := range s.casesOf(c) {
				if cause, _, _ := strings.Cut(
					id,
					"-",
				); cause != "noise" &&
					strings.HasPrefix(string(c.Stage)+" "+c.Name, want[cause]) {
					right[cause]++
				}
			}
		}
		for _, cause := range all[:5] {
			total := strings.Count(s.read("cases.jsonl"), `"id":"`+cause+"-")
			t.Logf("seed %d: %s %d of %d", seed, cause, right[cause], total)
			if 10*right[cause] < 9*total {
				t.Errorf("seed %d: %d of the %d failures by %s are in that cause", seed, right[cause], total, cause)
			}
		}
		if len(e.Causes) != 5 || sum != e.Failures {
			out, _ := s.gavel(0, "explain")
			t.Errorf("seed %d: want five causes that add up with the rest:\n%s", seed, out)
		}
	}
}

//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

func TestExportAndImportLoseNothing(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"RUDE",
		"MURKY",
		"TODO",
		`"`,
		`\`,
		`\u0041`,
		"\n",
		"\r\n",
		"\t",
		"\x00",
		"\x1b[2J",
		"\u2028",
		"\ufeff",
		"\ufffd",
		"<b>&",
		"é",
		"e\u0301",
		"👩‍🔬",
		"{answer}",
		"=1",
		" ",
	}
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 4))
		text := func() string {
			s := "x"
			for range random.IntN(5) {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		f, _ := newShop(t, 0)
		lines, questions := []string{`{"id":"rude","question":"RUDE"}` + "\n"}, map[string]string{"rude": "RUDE"}
		for i := range 30 {
			id := fmt.Sprintf("%03d", i)
			questions[id] = text()
			line, err := json.Marshal(map[string]any{
				"id":          id,
				"question":    questions[id],
				"context":     []string{text(), text()},
				"reference":   text(),
				"high_stakes": random.IntN(9) == 0,
				"split":       []string{"main", "holdout"}[random.IntN(2)],
				"locale":      []string{"en", "sk"}[random.IntN(2)],
				"trace": map[string]any{
					"note":  text(),
					"id":    json.Number("12345678901234567890"),
					"share": random.Float64(),
					"none":  nil,
				},
			})
			f.check(err)
			lines = append(lines, string(line)+"\n")
		}
		f.write("cases.jsonl", lines...)
		f.gavel(1, "run", "--split", "all", "--note", "né\n\"", "--reveal", "-o", "first.jsonl", "-o", "first.json")
		f.gavel(0, "import", "first.jsonl", "--db", "other.db")
		f.gavel(0, "show", "--db", "other.db", "--reveal", "-o", "second.jsonl", "-o", "second.json")

		if diff := cmp.Diff(f.read("first.jsonl"), f.read("second.jsonl")); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
		const figures = "[decision,total,buckets,locales,criteria,rules,usage]"
		diff := cmp.Diff(gjson.Get(f.read("first.json"), figures).Raw, gjson.Get(f.read("second.json"), figures).Raw)
		if diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
		trials := strings.Split(strings.TrimSpace(f.read("second.jsonl")), "\n")[1:]
		if len(trials) != 2*len(questions) {
			t.Errorf("seed %d: %d trials of %d cases", seed, len(trials), len(questions))
		}
		for _, trial := range trials {
			id := gjson.Get(trial, "id").Str
			got := gjson.Get(trial, "case.input.0.content").Str
			if got != questions[id] || id != "rude" && !strings.Contains(trial, "12345678901234567890") {
				t.Fatalf("seed %d: %q came back as %s", seed, questions[id], trial)
			}
		}
	}
}

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
)

type row = map[string]any

// publicData is one public dataset. Its rows become labels, with the judges' published verdicts.
type publicData struct {
	*testing.T
	dir string
}

func public(t *testing.T, name string) publicData {
	if os.Getenv("GAVEL_PUBLIC_DATA") == "" {
		t.Skip("GAVEL_PUBLIC_DATA is not set")
	}
	return publicData{t, filepath.Join(os.Getenv("GAVEL_PUBLIC_DATA"), name)}
}

func (d publicData) read(file string) (values []gjson.Result) {
	data, err := os.ReadFile(filepath.Join(d.dir, file))
	if err != nil {
		d.Fatal(err)
	}
	gjson.ForEachLine(string(data), func(value gjson.Result) bool {
		values = append(values, value)
		return true
	})
	return values
}

// calibrate returns the criteria of `gavel calibrate --json`.
func (d publicData) calibrate(criteria, labels any, args ...string) gjson.Result {
	dir := d.TempDir()
	for name, content := range map[string]any{"gavel.yaml": row{"labels": "labels.json", "criteria": criteria}, "labels.json": labels} {
		data, _ := json.MarshalIndent(content, "", " ")
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			d.Fatal(err)
		}
	}
	var stderr bytes.Buffer
	cmd := exec.Command("gavel", append([]string{"calibrate", "--json"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output() // the exit code is the decision
	if !gjson.ValidBytes(out) {
		d.Fatalf("%v: %s", err, &stderr)
	}
	return gjson.GetBytes(out, "criteria")
}

// same compares figures, as pairs of a path in got and one under "recomputed" in expected.json.
func (d publicData) same(got gjson.Result, under string, paths ...string) {
	d.Helper()
	expected := d.read("expected.json")[0].Get("recomputed").Get(under)
	for i := 0; i < len(paths); i += 2 {
		have, want := got.Get(paths[i]), expected.Get(paths[i+1])
		if want.Exists() && paths[i+1] == "accuracy_pct" {
			want.Num /= 100
		}
		if have.Type != gjson.Number || want.Type != gjson.Number || math.Abs(have.Num-want.Num) > 1e-9 {
			d.Errorf("%s: %s is %s, want %s", under, paths[i], have, want)
		}
	}
}

var binary = row{"pass": "Good.", "fail": "Bad."}

func TestLLMBarAccuracyAndKappa(t *testing.T) {
	d, items := public(t, "pairwise-llmbar"), map[string]gjson.Result{}
	for _, item := range d.read("items.jsonl") {
		items[item.Get("id").Str] = item
	}
	var labels []row
	criteria, names := row{}, map[string]string{}
	for _, v := range d.read("verdicts.jsonl") {
		item, judge := items[v.Get("id").Str], v.Get("judge").Str
		if names[judge] == "" {
			names[judge] = fmt.Sprint("judge", len(names))
		}
		criteria[names[judge]] = binary
		labels = append(labels, row{
			"id":            item.Get("id").Str,
			"question":      item.Get("input").Str,
			"answer_a":      item.Get("output_1").Str,
			"answer_b":      item.Get("output_2").Str,
			"criterion":     names[judge],
			"label":         item.Get("label").Value(),
			"judge_verdict": []any{v.Get("original.winner").Value(), v.Get("swapped.winner").Value()},
		})
	}
	got := d.calibrate(criteria, labels)
	for judge, name := range names {
		d.same(
			got.Get(name),
			gjson.Escape("all|"+judge),
			"labels",
			"n",
			"orders.mean_accuracy",
			"accuracy_pct",
			"orders.kappa.0",
			"kappa_original",
			"orders.kappa.1",
			"kappa_swapped",
		)
	}
}

func TestHANNACorrelations(t *testing.T) {
	d := public(t, "pointwise-hanna")
	stories, criteria := d.read("items.jsonl"), row{}
	judges := map[string]string{
		"relevance":  "Beluga-13B",
		"coherence":  "ChatGPT",
		"empathy":    "Llama-13B",
		"surprise":   "Mistral-7B",
		"engagement": "ChatGPT",
		"complexity": "Beluga-13B",
	}
	var labels []row
	for name, judge := range judges {
		criteria[name] = row{
			"levels":  row{"1": "Worst.", "2": "Poor.", "3": "Fair.", "4": "Good.", "5": "Best."},
			"pass_at": 3,
		}
		for _, story := range stories {
			for i, level := range story.Get("human." + name).Array() {
				if story.Get("system").Str != "Human" {
					labels = append(labels, row{
						"id": story.Get("id").String(), "question": "A prompt", "answer": "A story", "criterion": name,
						"rater": fmt.Sprint(i + 1), "label": level.Num, "judge_verdict": story.Get("judges." + judge + "." + name).Num,
					})
				}
			}
		}
	}
	got := d.calibrate(criteria, labels)
	for name, judge := range judges {
		d.same(got.Get(name), gjson.Escape(judge+"|"+name), "n", "n", "pearson", "pearson", "spearman", "spearman")
		d.same(
			got.Get(name+".raters.pairs"),
			gjson.Escape("raters|"+name),
			"0.kappa",
			"1-2.quadratic_kappa",
			"1.kappa",
			"1-3.quadratic_kappa",
			"2.kappa",
			"2-3.quadratic_kappa",
		)
	}
}

func TestPandaLMRaterKappas(t *testing.T) {
	d, choices := public(t, "winrate-pandalm"), []string{"tie", "A", "B"}
	var labels []row
	for _, item := range d.read("items.jsonl") {
		for i, vote := range item.Get("human").Array() {
			labels = append(labels, row{
				"id": item.Get("id").
					String(),
				"question": "Task: " + item.Get("instruction").Str,
				"answer_a": item.Get("output_1").Str,
				"answer_b": item.Get("output_2").Str,
				"rater": fmt.Sprint(
					i + 1,
				),
				"label":         choices[vote.Int()],
				"judge_verdict": choices[item.Get("judges.pandalm-7b.winner").Int()],
			})
		}
	}
	got := d.calibrate(row{}, labels).Get("overall")
	d.same(got.Get("raters.pairs"), "annotator_kappa", "0.kappa", "1-2", "1.kappa", "1-3", "2.kappa", "2-3")
	if accuracy := got.Get("agreement").Num; math.Round(accuracy*1e4) != 6677 {
		t.Errorf("agreement is %v; the authors published 66.77%%", accuracy)
	}
}

func TestMTRAGConfusion(t *testing.T) {
	d := public(t, "grounded-mtrag")
	var labels []row
	for _, item := range d.read("items.jsonl") {
		for _, a := range item.Get("answers").Array() {
			for rater, level := range a.Get("human.faithfulness").Map() {
				labels = append(labels, row{
					"id": item.Get("id").Str + a.Get("model").Str, "question": item.Get("question").Str, "answer": a.Get("answer").Str,
					"criterion": "groundedness", "rater": rater, "label": level.Num >= 3, "judge_verdict": a.Get("judge.rl_f").Num,
				})
			}
		}
	}
	for _, threshold := range []string{"0.5", "0.8"} {
		got := d.calibrate(row{}, labels, "--threshold", threshold).Get("groundedness")
		d.same(got, "all", "n", "decided")
		d.same(got, "all."+gjson.Escape("rl_f>="+threshold), "agreement", "accuracy", "kappa", "kappa",
			"confusion.true_pass", "tp", "confusion.false_pass", "fp", "confusion.false_fail", "fn", "confusion.true_fail", "tn")
	}
}

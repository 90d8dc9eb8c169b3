//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/gavel-eval/gavel/bench/internal/rig"
)

// The answers are those of BEGIN's tuning half. Half of them are labels for `align`, and the cases repeat the others,
// so that 97% pass where 90% must. The cheap judge gives the scores that were recorded from the real classifier.
// The model, which is priced as gpt-5.4-mini, is a stand-in that agrees with every label.

var (
	//go:embed recorded_classifier.py
	recordedClassifier []byte
	//go:embed scores.csv
	recordedScores []byte
)

const (
	decisionSuite = `cases: cases.jsonl
labels: labels.jsonl
criteria: {groundedness: {}}
buckets: {default: {criteria: [groundedness], min_pass_rate: 0.9}}
judge: `
	decisionRules = `rules:
  - {user: "[fail ", reply: '{"explanation": "The context does not support all that the answer says.", "verdict": "fail"}'}
  - {reply: '{"explanation": "The context supports all that the answer says.", "verdict": "pass"}'}`
	classifier = `{classifier: cross-encoder/nli-deberta-v3-small, env: {PYTHONPATH: .}}`
	// runsPerAlignment is how many runs share the cost of one `align`.
	runsPerAlignment = 10
)

func decision(_ context.Context, a attempt) (figures, error) {
	server, err := rig.Serve(a.Bin, a.dir, decisionRules)
	if err != nil {
		return figures{}, err
	}
	defer server.Close()
	if err := a.writeDecision(
		fmt.Sprintf(`{model: "openai:gpt-5.4-mini-2026-03-17", base_url: %q}`, server.URL),
	); err != nil {
		return figures{}, err
	}
	plain, err := a.spend("run", "plain.yaml")
	if err != nil {
		return figures{}, err
	}
	aligning, err := a.spend("align", "--scores-only")
	if err != nil {
		return figures{}, err
	}
	cascade, cascadeErr := a.spendQuickly("gavel.yaml")
	// The model alone must not find the cascade's alignment, which is for another judge.
	if err := cmp.Or(cascadeErr, os.RemoveAll(filepath.Join(a.dir, "aligned"))); err != nil {
		return figures{}, err
	}
	modelAlone, err := a.spendQuickly("plain.yaml")
	share := aligning / runsPerAlignment
	cell := fmt.Sprintf("$%.3f, of which $%.3f is a tenth of `align`", cascade+share, share)
	comparison := fmt.Sprintf("1/%.0f of a plain run ($%.2f); 1/%.0f with no cascade",
		plain/(cascade+share), plain, plain/modelAlone)
	return gavelAlone(cell, comparison), err
}

// spendQuickly returns the mean cost of runs with --quick and --batch, which each draw other cases.
func (a attempt) spendQuickly(suite string) (mean float64, err error) {
	for range runsPerAlignment {
		cost, err := a.spend("run", suite, "--quick", "--batch")
		if err != nil {
			return 0, err
		}
		mean += cost / runsPerAlignment
	}
	return mean, nil
}

// spend returns the dollars that a command's judge cost. A run must pass, as the plain one does.
func (a attempt) spend(args ...string) (float64, error) {
	var out bytes.Buffer
	cmd := rig.Gavel(a.Bin, a.dir, append(args, "--json", "--no-cache")...)
	cmd.Stdout = &out
	if _, err := rig.Expect(0, cmd); err != nil {
		return 0, fmt.Errorf("%w%.2000s", err, &out)
	}
	var report struct {
		Usage struct {
			Cost  *float64 // of `align`
			Judge struct{ Cost *float64 }
		}
	}
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		return 0, err
	}
	cost := cmp.Or(report.Usage.Judge.Cost, report.Usage.Cost)
	if cost == nil {
		return 0, fmt.Errorf("%s gave no cost", cmd)
	}
	return *cost, nil
}

func (a attempt) writeDecision(model string) error {
	items, err := readTuningHalf()
	if err != nil {
		return err
	}
	labelled, unseen := items[:len(items)/2], map[string][]item{}
	for _, it := range items[len(items)/2:] {
		unseen[it.Label] = append(unseen[it.Label], it)
	}
	caseLine := func(i int) string {
		pool := unseen["pass"]
		if i%100 >= 97 {
			pool = unseen["fail"]
		}
		return pool[i%len(pool)].line(i, nil)
	}
	labelLine := func(i int) string {
		return labelled[i].line(i, map[string]string{"criterion": "groundedness", "label": labelled[i].Label})
	}
	module := filepath.Join(a.dir, "pytest_gavel")
	return errors.Join(
		os.Mkdir(module, 0o777),
		os.WriteFile(filepath.Join(module, "__init__.py"), nil, 0o666),
		os.WriteFile(filepath.Join(module, "classifier.py"), recordedClassifier, 0o666),
		os.WriteFile(filepath.Join(module, "scores.csv"), recordedScores, 0o666),
		os.WriteFile(filepath.Join(a.dir, "plain.yaml"), []byte(decisionSuite+model), 0o666),
		rig.WriteSuite(a.dir, decisionSuite+"{cascade: ["+classifier+", "+model+"]}"),
		rig.WriteLines(filepath.Join(a.dir, "cases.jsonl"), a.size, caseLine),
		rig.WriteLines(filepath.Join(a.dir, "labels.jsonl"), len(labelled), labelLine),
	)
}

type item struct{ Half, Question, Context, Answer, Label string }

// line tags the context. The number keeps equal answers from sharing a verdict, and the model reads the label there.
func (it item) line(i int, more map[string]string) string {
	fields := map[string]string{
		"question": it.Question,
		"context":  fmt.Sprintf("%s [%s %d]", it.Context, it.Label, i),
		"answer":   it.Answer,
	}
	maps.Copy(fields, more)
	line, _ := json.Marshal(fields) // texts always encode
	return string(line)
}

func readTuningHalf() (items []item, err error) {
	file, err := os.Open(filepath.Join(os.Getenv("GAVEL_PUBLIC_DATA"), "grounded-begin", "items.jsonl"))
	if err != nil {
		return nil, fmt.Errorf("%w; set GAVEL_PUBLIC_DATA to the folder of the public data", err)
	}
	defer file.Close()
	for lines := json.NewDecoder(file); lines.More(); {
		var it item
		if err := lines.Decode(&it); err != nil {
			return nil, err
		}
		if it.Half == "tuning" {
			items = append(items, it)
		}
	}
	return items, nil
}

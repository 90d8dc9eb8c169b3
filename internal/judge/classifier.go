package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/llm"
	"github.com/gavel-eval/gavel/internal/script"
)

func (c Config) classifierSource() script.Source {
	source := c.Source
	source.Python = "pytest_gavel.classifier:score"
	return source
}

func (c Config) classifierInfo() eval.PartInfo {
	return eval.PartInfo{
		Kind:        "classifier",
		Name:        c.Classifier,
		Fingerprint: eval.Fingerprint("classifier", c.Classifier, c.PassLabel, c.Version),
	}
}

func (c Config) validateClassifier(dir string) error {
	if c.Model != "" || c.Kind() != "" || c.VerdictFirst || c.Params != nil {
		return c.At.Errorf("a classifier is a judge by itself; remove model, params, verdict_first and any function")
	}
	return errors.Join(c.ValidateDeclared(), c.At.Wrap(c.classifierSource().Validate(dir)))
}

// classifierQuestion holds the texts alone: a classifier reads no rubric.
func (c *Criterion) classifierQuestion(k *eval.Case, a *eval.Answer) *question {
	sources := []string{}
	for _, d := range eval.Context(k, a) {
		sources = append(sources, d.Text)
	}
	if slices.Contains(c.cfg.Needs, needsReference) {
		sources = k.Reference
	}
	texts, _ := json.Marshal(map[string]any{"answer": saidText(a), "sources": sources}) // texts always encode
	return &question{prompt: string(texts), verdicts: c.verdicts}
}

func (c Config) openClassifier(session *llm.Session, dir string) (Member, error) {
	info := c.classifierInfo()
	name := llm.Config{Model: info.Kind + ":" + info.Name, Params: map[string]any{"judge": info.Fingerprint}}
	if session.Replaying() {
		return Member{Model: session.Recorded(name, info.Code, nil)}, nil
	}
	f, err := c.classifierSource().
		JoinLocalModel(session.Session, info.Fingerprint, c.Config, dir, "texts", "model", "pass_label")
	classify := func(ctx context.Context, req *llm.Request) (*llm.Reply, error) {
		args := script.Args{"texts": json.RawMessage(wholePrompt(req)), "model": c.Classifier, "pass_label": c.PassLabel}
		result, err := f.Call(ctx, args)
		if err != nil {
			return nil, err
		}
		if refusal := gjson.Get(result.JSON, "unusable").Str; refusal != "" {
			return nil, eval.Stop(fmt.Errorf("the classifier %s %s", c.Classifier, refusal))
		}
		return &llm.Reply{
			Text:      result.JSON,
			Finish:    llm.Done,
			Model:     c.Classifier,
			Usage:     eval.Usage{Calls: 1},
			LatencyMS: result.LatencyMS,
		}, nil
	}
	identity := info.Fingerprint + folderStamp(config.Under(dir, c.Classifier))
	return Member{Model: session.Recorded(name, info.Code, llm.ModelFunc(classify)), Identity: identity}, err
}

// folderStamp changes when a model in a folder is trained again. It is "" for a model of the hub.
func folderStamp(folder string) (stamp string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil && !file.IsDir() {
			stamp += fmt.Sprint(file.Name(), file.Size(), file.ModTime().UnixNano())
		}
	}
	return stamp
}

// CheckClassifiers refuses an entailment model as the judge of a criterion that holds the answer against no source.
// It reads no rubric, so it would pass whatever the context supports.
func (c *Criterion) CheckClassifiers(judges []Config) error {
	if slices.Contains(c.cfg.Needs, needsContext) || slices.Contains(c.cfg.Needs, needsReference) {
		return nil
	}
	for _, member := range judges {
		for _, stage := range append([]Config{member}, member.Cascade...) {
			if stage.Classifier != "" && stage.PassLabel == "" {
				return stage.At.Errorf("an entailment classifier tells only whether a source supports the answer, so it cannot "+
					"judge %s; give that criterion a judge of its own, or set pass_label", c.info.Name)
			}
		}
	}
	return nil
}

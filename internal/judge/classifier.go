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
		if req.HasFiles() {
			return nil, fmt.Errorf("the classifier %w", errReadsText)
		}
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
	// scoring changes with the way in which Python reads a model, so that no score is cached across that.
	const scoring = " sigmoid for several labels "
	identity := info.Fingerprint + scoring + folderStamp(config.Under(dir, c.Classifier))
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

// CheckClassifiers refuses a classifier as the judge of a criterion that asks what it cannot answer. It reads no
// rubric: it is shown the answer, with the context or the reference, and answers the question it was trained on.
func (c *Criterion) CheckClassifiers(judges []Config) error {
	for _, member := range judges {
		for _, stage := range append([]Config{member}, member.Cascade...) {
			if stage.Classifier == "" {
				continue
			}
			// A cascade's cheap judge decides only where people's labels have shown that it can.
			decidesAlone := stage.Info().Fingerprint == member.Last().Info().Fingerprint
			if obstacle := c.beyondClassifier(stage, decidesAlone); obstacle != "" {
				return stage.At.Errorf("a classifier reads no rubric, so it cannot judge %s: %s", c.info.Name, obstacle)
			}
		}
	}
	return nil
}

// beyondClassifier says why a classifier cannot judge the criterion, with the fix, or returns "".
func (c *Criterion) beyondClassifier(classifier Config, decidesAlone bool) string {
	const fix = "; give that criterion a judge of its own"
	needs := func(field string) bool { return slices.Contains(c.cfg.Needs, field) }
	switch {
	case classifier.PassLabel == "" && !needs(needsContext) && !needs(needsReference):
		return "an entailment classifier tells only whether a source supports the answer" + fix + ", or set pass_label"
	case !decidesAlone:
		return ""
	case c.itemised || needs(needsBehavior) || needs(needsToolCalls) || len(c.variables) > 0 || c.own != nil:
		return "it would not see the prompt, the tool calls or what each case asks for" + fix
	case classifier.PassLabel == "" && !c.hasBuiltinWording():
		return "it would tell only whether the source supports the answer, whatever your wording asks" + fix +
			", or set pass_label: entailment if that is all that you ask"
	}
	return ""
}

func (c *Criterion) hasBuiltinWording() bool {
	cfg, err := builtin(c.info.Name)
	return err == nil && len(c.cfg.Locales) == 0 && rubric(cfg.wording("")) == rubric(c.cfg.wording(""))
}

// ClassifierTask is equal for criteria that would always get the same verdict from one classifier. It is "" for
// a criterion that no classifier decides.
func (c *Criterion) ClassifierTask(judges []Config) string {
	for _, member := range judges {
		if last := member.Last(); last.Classifier != "" {
			return fmt.Sprint(last.Classifier, last.PassLabel, c.cfg.Field, slices.Contains(c.cfg.Needs, needsReference))
		}
	}
	return ""
}

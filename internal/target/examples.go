package target

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// An Example is a question with the answer that the app should give.
type Example struct {
	At       problem.Place `yaml:"-" json:"-"`
	Question string        `yaml:"question" json:"question"`
	Answer   string        `yaml:"answer" json:"answer"`
	// Context, Locale and Metadata fill the variables of the prompt's template.
	Context  string         `yaml:"context,omitempty" json:"context,omitempty"`
	Locale   string         `yaml:"locale,omitempty" json:"locale,omitempty"`
	Metadata map[string]any `yaml:"metadata,omitempty" json:"metadata,omitempty"`
	// Case is the id of the case that the example was made from, if any.
	Case string `yaml:"case,omitempty" json:"case,omitempty"`
}

// An Exchange is an example as the app gets it.
type Exchange struct {
	Question string `json:"question"`
	Answer   string `json:"answer"`
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// readExamples reads a file that has one JSON object on each line, or a list in YAML or JSON.
func readExamples(path string) ([]Example, error) {
	content, err := config.ReadText(path)
	if err != nil {
		return nil, err
	}
	var examples []Example
	at := problem.Place{File: path, Topic: Config{}.Topic()}
	if extension := extensionOf(path); extension == ".csv" || extension == ".tsv" {
		return nil, at.Errorf("examples cannot be a table; write them as a YAML list of question and answer, or as .jsonl")
	} else if extension != ".jsonl" {
		err := config.Decode(content, at, &examples)
		return examples, err
	}
	var problems problem.List
	for i, line := range strings.Split(content, "\n") {
		if text.Blank(line) {
			continue
		}
		at.Line = i + 1
		if !json.Valid([]byte(line)) {
			return nil, at.Errorf(`the line is not JSON; write {"question": "...", "answer": "..."} on each line`)
		}
		var example Example
		problems.Add(config.Decode(line, at, &example))
		examples = append(examples, example)
	}
	return examples, problems.Err()
}

// MarshalExamples returns the content of an examples_file, in the format that its path's extension names.
func MarshalExamples(path string, examples []Example) (content []byte) {
	examples = append([]Example{}, examples...)
	switch extensionOf(path) {
	case ".jsonl":
		for _, example := range examples {
			content = append(content, asJSON(example)+"\n"...)
		}
	case ".json":
		content, _ = json.MarshalIndent(examples, "", "  ") // they were read from YAML or JSON
		content = append(content, '\n')
	default:
		// Every text is quoted, so that none can be read back as something else.
		quoted := yaml.CustomMarshaler(func(s string) ([]byte, error) { return []byte(asJSON(s)), nil })
		content, _ = yaml.MarshalWithOptions(examples, quoted)
	}
	return content
}

// exchange returns the example with its question in the prompt's template, which may be nil.
func (e Example) exchange(template *text.Template) (Exchange, error) {
	if text.Blank(e.Question) || text.Blank(e.Answer) {
		return Exchange{}, e.At.Errorf("an example needs a question and an answer; add what is missing")
	}
	if template == nil {
		return Exchange{e.Question, e.Answer}, nil
	}
	for _, name := range metadataVariables(template.Variables()) {
		if _, err := text.MetadataField(e.Metadata, name); err != nil {
			return Exchange{}, e.At.Errorf("the prompt uses {%s}, which this example lacks; add it under metadata", name)
		}
	}
	inputs := map[string]any{"question": e.Question, "context": e.Context, "locale": e.Locale, "metadata": e.Metadata}
	return Exchange{fillIn(template, inputs), e.Answer}, nil
}

func metadataVariables(variables []string) (names []string) {
	for _, name := range variables {
		if strings.HasPrefix(name, text.Metadata+".") {
			names = append(names, name)
		}
	}
	return names
}

// FitsExample reports whether a case is one question in words, which is all that an example can hold.
func FitsExample(c *eval.Case) bool {
	return len(c.Input) == 1 && !c.IsConversation() && !c.HasFiles() && !text.Blank(c.Question())
}

// ExampleOf makes an example of a case. It keeps only as much of the case as the prompt's template uses.
func (s *Spec) ExampleOf(c *eval.Case, answer string) Example {
	example := Example{Question: c.Question(), Answer: answer, Case: c.ID}
	if s.prompt.template == nil {
		return example
	}
	example.Metadata = map[string]any{}
	for _, name := range s.prompt.template.Variables() {
		switch group, path, _ := strings.Cut(name, "."); group {
		case "context":
			example.Context = contextText(c)
		case "locale":
			example.Locale = c.Locale
		case text.Metadata:
			top, _, _ := strings.Cut(path, ".")
			for key, value := range c.Metadata {
				if path == "" || key == path || key == top {
					example.Metadata[key] = value
				}
			}
		}
	}
	if len(example.Metadata) == 0 {
		example.Metadata = nil
	}
	return example
}

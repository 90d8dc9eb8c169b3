package export

import (
	"archive/zip"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/internal/text"
)

// inspectVerdicts are the values of Inspect's scorers that decide: correct, incorrect and no answer.
var inspectVerdicts = map[string]string{"C": "pass", "I": "fail", "N": "fail"}

// chosenLetter is the line in which Inspect has a model answer a multiple-choice question.
var chosenLetter = text.Pattern(`(?i:ANSWER)\s*:\s*([A-Z])\W*$`)

// inspect reads a sample of a log.
func inspect(v row) *Record {
	if !v.has("id", "epoch", "input") || !v.get("output").IsObject() {
		return nil
	}
	resolve := func(value gjson.Result) gjson.Result { return withAttachments(value, v.get("attachments")) }
	input, _ := v.find("input") // a text, even if it spells JSON
	r := newRecord("Inspect", v.text("id"))
	r.set("question", resolve(input))
	r.set("trial", v.get("epoch"))
	r.copy(v, "target", "choices", "metadata")
	output := resolve(v.get("output"))
	if output.Get("choices.0").Exists() && v.get("error").Type == gjson.Null {
		content := output.Get("choices.0.message.content")
		if content.IsArray() {
			content = output.Get("completion")
		}
		if chosen := chosenLetter().FindStringSubmatch(content.Str); chosen != nil && v.get("choices").IsArray() {
			content = textValue(chosen[1])
		}
		r.set("answer", content)
	}
	for _, score := range rowOf(v.get("scores")) {
		value := score.Value.Get("value")
		if value.Type == gjson.String {
			value = textValue(inspectVerdicts[value.Str])
		}
		r.grade(Grade{Criterion: score.Name, Rater: "inspect", Note: score.Value.Get("explanation").Str}, value)
	}
	return r
}

var attachmentLink = text.Pattern(`"attachment://\w+"`)

// withAttachments puts back the long texts and images that a log stores once and links to.
func withAttachments(v, attachments gjson.Result) gjson.Result {
	if !strings.Contains(v.Raw, "attachment://") {
		return v
	}
	return gjson.Parse(attachmentLink().ReplaceAllStringFunc(v.Raw, func(link string) string {
		return cmp.Or(attachments.Get(strings.Trim(link[len(`"attachment://`):], `"`)).Raw, link)
	}))
}

var textOrNaN = text.Pattern(`"(?:[^"\\]|\\.)*"|NaN`)

// WithoutNaN makes JSON of a sample in which Inspect wrote a missing score as NaN. It returns any other text as it is.
func WithoutNaN(sample string) string {
	if !strings.Contains(sample, `"epoch"`) {
		return sample
	}
	return textOrNaN().ReplaceAllStringFunc(sample, func(token string) string {
		if token == "NaN" {
			return "null"
		}
		return token
	})
}

// IsBesideCases reports whether a list in an Inspect log is about its samples, and so holds no cases.
func IsBesideCases(key string) bool {
	return key == "reductions" || key == "log_updates" || key == "config_updates"
}

// Samples returns the files of an Inspect .eval log that hold one sample each.
func Samples(log io.ReaderAt, size int64) ([]*zip.File, error) {
	archive, err := zip.NewReader(log, size)
	if err != nil {
		return nil, err
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	// A sample that was retried is in the archive again, and the last one counts.
	last := map[string]*zip.File{}
	for _, f := range archive.File {
		last[f.Name] = f
	}
	return slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return last[f.Name] != f || !strings.HasPrefix(f.Name, "samples/") || !strings.HasSuffix(f.Name, ".json")
	}), nil
}

package grow

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// No case is added to a table: it has no room for most fields, and a spreadsheet would run a user's
// message that starts like a formula.
var formats = []string{".jsonl", ".yaml", ".yml", ".json", ".ndjson"}

func takesCases(path string) bool {
	return slices.Contains(formats, strings.ToLower(filepath.Ext(path)))
}

// Add adds a placed case to the suite, after the others of its bucket where it can. answer may be nil.
func (e *Editor) Add(c *eval.Case, answer *eval.Answer) (problem.Place, error) {
	if err := e.admit(c, answer); err != nil {
		return problem.Place{}, err
	}
	path, err := e.fileForBucket(c.Bucket)
	if err != nil {
		return problem.Place{}, err
	}
	return e.Append(path, c, answer)
}

// Replace puts a case in the place of the one with its id in a file. It goes to the end of that file.
func (e *Editor) Replace(path string, c *eval.Case, answer *eval.Answer) (problem.Place, error) {
	if err := e.admit(c, answer); err != nil {
		return problem.Place{}, err
	}
	if _, err := e.Append(path, c, answer); err != nil {
		return problem.Place{}, err
	}
	if err := e.Remove(path, c.ID); err != nil {
		return problem.Place{}, err
	}
	rows, err := e.Read(path)
	if err != nil {
		return problem.Place{}, err
	}
	return rows[len(rows)-1].Place, nil
}

func (e *Editor) admit(c *eval.Case, answer *eval.Answer) error {
	if err := e.suite.Admit(c, answer); err != nil {
		return problem.Errorf("%s cannot go in %s: %w", c.ID, c.Bucket, err)
	}
	return nil
}

// IsCaseFile reports whether the suite would read a file, once it exists.
func (e *Editor) IsCaseFile(path string) bool {
	return slices.ContainsFunc(e.suite.Cases, func(pattern string) bool {
		base, glob := e.split(pattern)
		relative, err := filepath.Rel(base, path)
		return err == nil && filepath.IsLocal(relative) && doublestar.MatchUnvalidated(glob, filepath.ToSlash(relative))
	})
}

func (e *Editor) split(pattern string) (base, glob string) {
	base, glob = doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	return config.Under(e.suite.Dir, base), glob
}

func (e *Editor) fileForBucket(bucket string) (string, error) {
	if home := e.bucketFiles[bucket]; home != "" {
		return home, nil
	}
	name := strings.Join(text.Words(bucket), "_")
	for _, pattern := range slices.Backward(e.suite.Cases) {
		base, glob := e.split(pattern)
		leaves := []string{strings.Replace(path.Base(glob), "*", name, 1)}
		for _, format := range formats {
			leaves = append(leaves, name+format)
		}
		for _, leaf := range leaves {
			if takesCases(leaf) && !strings.ContainsAny(leaf, "*?[{") && doublestar.MatchUnvalidated(glob, leaf) {
				return filepath.Join(base, leaf), nil
			}
		}
	}
	for _, path := range slices.Backward(e.paths) {
		if takesCases(path) {
			return path, nil
		}
	}
	return "", e.suite.At.Errorf("cases names no JSONL, JSON or YAML file to add a case to; write cases: [%s]",
		strings.Join(append(slices.Clone(e.suite.Cases), name+".jsonl"), ", "))
}

// Append adds a case to the end of any file, which need not exist.
func (e *Editor) Append(path string, c *eval.Case, answer *eval.Answer) (problem.Place, error) {
	f, err := e.open(path)
	if err != nil {
		return problem.Place{}, err
	}
	object, err := e.encode(c, answer)
	if err != nil {
		return problem.Place{}, err
	}
	want, err := e.parse(&file{encoding: f.encoding}, jsonLine(object))
	if err != nil {
		return problem.Place{}, problem.Errorf("%s cannot be written as a case: %w", c.ID, err)
	}
	if want[0].Case.Question() != c.Question() ||
		!e.try(f, slices.Values(f.appended(object)), slices.Concat(f.rows, want)) {
		return problem.Place{}, problem.Place{
			File: path,
		}.Errorf(
			"has a layout that a case cannot be added to; add this one yourself: %s",
			jsonLine(object),
		)
	}
	return f.rows[len(f.rows)-1].Place, nil
}

// Show returns a case as a YAML file would hold it.
func (e *Editor) Show(c *eval.Case, answer *eval.Answer) (string, error) {
	object, err := e.encode(c, answer)
	return "- " + yamlMapping(object, "  "), err
}

var (
	plainText = text.Pattern(`^\pL[\pL\pN ,.?!'()/_-]*[\pL\pN.?!)]$`)
	yamlWord  = regexp.MustCompile(`(?i)^(true|false|null|yes|no|on|off)$`)
	itemStart = regexp.MustCompile(`^ *(- +)?`)
)

// appended returns the ways to add an object to the file, the likeliest first.
func (f *file) appended(object gjson.Result) (texts []string) {
	whole, last := f.text, ""
	if strings.TrimPrefix(whole, "\ufeff") != "" && !strings.HasSuffix(whole, "\n") {
		whole += f.lineEnds("\n")
	}
	if len(f.rows) > 0 {
		start, end := f.region(len(f.rows) - 1)
		last = strings.TrimPrefix(f.text[start:end], "\ufeff")
	}
	if f.format() == ".yaml" || f.format() == ".yml" {
		lead := "- "
		if found := itemStart.FindString(last); strings.Contains(found, "-") {
			lead = found
		}
		item := lead + yamlMapping(object, strings.Repeat(" ", len(lead)))
		if strings.Contains(f.text, f.lineEnds("\n\n"+lead)) && !strings.HasSuffix(whole, f.lineEnds("\n\n")) {
			item = "\n" + item
		}
		texts = []string{whole + f.lineEnds(item), whole + f.lineEnds("---\n"+yamlMapping(object, ""))}
	} else if end := strings.LastIndexByte(f.text, ']'); f.format() == ".json" && strings.TrimSpace(f.text) == "" {
		return []string{"[\n  " + jsonLine(object) + "\n]\n"}
	} else if end >= 0 && (f.format() == ".json" || strings.TrimSpace(f.text[end+1:]) == "") {
		before := strings.TrimRight(f.text[:end], " \t\r\n")
		indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
		item := jsonLine(object)
		if strings.HasPrefix(last, indent+f.lineEnds("{\n")) {
			inner := strings.TrimLeft(last[len(indent)+1:], "\r\n")
			inner = inner[:len(inner)-len(strings.TrimLeft(inner, " \t"))]
			lines := members(object, func(key, value gjson.Result) string { return inner + key.Raw + ": " + jsonLine(value) })
			item = fmt.Sprintf("{\n%s\n%s}", strings.Join(lines, ",\n"), indent)
		}
		item = "\n" + indent + item
		if len(f.rows) > 0 {
			item = "," + item
		}
		texts = []string{before + f.lineEnds(item) + f.text[len(before):]}
	}
	return append(texts, whole+f.lineEnds(jsonLine(object)+"\n"))
}

// Remove takes a case out of a file in which each case has lines of its own.
func (e *Editor) Remove(path, id string) error {
	f, err := e.open(path)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(f.rows, func(r *dataset.Row) bool { return r.Case.ID == id })
	if i < 0 {
		return nil
	}
	start, end := f.region(i)
	var comments string // they may be about the next case
	for line := range strings.Lines(f.text[start:end]) {
		if strings.HasPrefix(line, "#") {
			comments += line
		}
	}
	if !e.try(
		f,
		slices.Values([]string{f.text[:start] + comments + f.text[end:]}),
		slices.Delete(slices.Clone(f.rows), i, i+1),
	) {
		return f.rows[i].Place.Errorf(
			"%s cannot be taken out without a change to another case; start each case on a line of its own",
			id,
		)
	}
	return nil
}

// Package config fills the parts' configuration types from YAML, strictly and with positions.
//
// Fields are named by their `yaml` tag, and embedded structs are inline. Beyond plain YAML:
//
//   - An unknown key is an error that names the nearest valid one. All errors are reported at once.
//   - A field of type [problem.Place] receives the position of its mapping.
//   - A slice also takes a single value.
//   - A string takes a scalar as it was written, so 007 and 1.10 keep their zeros.
//   - A struct that is an [encoding.TextUnmarshaler] also takes a scalar, as a short form.
//   - A [time.Duration] takes "90s", or a number of seconds.
//   - A field of type any receives what encoding/json would make of the same data, but for a long
//     integer, which is a [json.Number] with all its digits.
//
// A `doc` tag describes a field to users.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gavel-eval/gavel/internal/problem"
)

// MaxFileSize bounds a suite, criterion, prompt or schema file.
const MaxFileSize = 4 << 20

// ReadText returns the text of a suite, prompt or schema file, with "\n" line ends, so that its
// fingerprint is the same in every checkout.
func ReadText(path string) (string, error) {
	at := problem.Place{File: path}
	f, err := os.Open(path)
	if err != nil {
		return "", at.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer f.Close()
	data, err := io.ReadAll(
		io.LimitReader(transform.NewReader(f, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxFileSize+1),
	)
	switch {
	case err != nil:
		return "", at.Errorf("cannot be read: %w", err)
	case len(data) > MaxFileSize:
		return "", at.Errorf("is larger than the limit of %d MB", MaxFileSize>>20)
	case !utf8.Valid(data):
		return "", at.Errorf("is not UTF-8 text; save it as UTF-8")
	}
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))), nil
}

// Load fills v from a YAML file.
func Load(path string, v any) error {
	text, err := ReadText(path)
	if err != nil {
		return err
	}
	return Decode(text, problem.Place{File: path}, v)
}

// Decode fills v from YAML or JSON text. If at has a line, the text stands on that line alone.
func Decode(text string, at problem.Place, v any) error {
	return (&decoder{at: at}).decodeText(text, v)
}

// DecodeOver is [Decode] for a v that has values already. Mappings are merged key by key, at any depth, and
// any other value is replaced.
func DecodeOver(text string, at problem.Place, v any) error {
	return (&decoder{at: at, merges: true}).decodeText(text, v)
}

func (d *decoder) decodeText(text string, v any) error {
	at := d.at
	d.anchors = map[string]ast.Node{}
	tokens, err := Tokenize(text)
	if err != nil {
		return at.Errorf("%w; make it smaller", err)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return d.placeOf(syntax.GetToken()).Errorf("not valid YAML: %s%s", syntax.GetMessage(), pastedSpace(text))
	}
	if err != nil {
		return at.Errorf("not valid YAML: %w", err)
	}
	seen := false
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if seen {
			return d.place(doc.Body).Errorf("a second YAML document starts here; remove the --- line")
		}
		seen = true
		for _, n := range ast.Filter(ast.AnchorType, doc.Body) {
			anchor := n.(*ast.AnchorNode)
			d.anchors[anchor.Name.GetToken().Value] = anchor.Value
		}
		d.decode(doc.Body, reflect.ValueOf(v).Elem(), "the file")
	}
	return d.problems.Err()
}

// pastedSpace names the invisible cause of a syntax error in YAML that was copied from a web page.
func pastedSpace(text string) string {
	at := regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`).FindStringIndex(text)
	if at == nil {
		return ""
	}
	return fmt.Sprintf(
		"; line %d has a no-break space, so type a plain one in its place",
		1+strings.Count(text[:at[0]], "\n"),
	)
}

// Under returns the path that a setting names: as it is if it is absolute, or else from dir.
func Under(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

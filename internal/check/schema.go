package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/text"
)

// jsonSchema points at a schema or its path, or at nil or true for the suite's answer_schema.
type jsonSchema struct{ source *any }

var errNoSchema = errors.New("there is no schema to check against; add answer_schema to the suite")

func (s jsonSchema) build(b *Builder) (rule, error) {
	source := *s.source
	if source == nil || source == true {
		if b.answerSchema == nil {
			return rule{}, errNoSchema
		}
		return *b.answerSchema, nil
	}
	return b.schemaRule(source)
}

// schemaRule compiles a schema once, however many cases name it.
func (b *Builder) schemaRule(source any) (rule, error) {
	key, err := json.Marshal(source)
	if err != nil {
		return rule{}, err
	}
	if r, ok := b.schemas.Load(string(key)); ok {
		return r.(rule), nil
	}
	schema, contents, err := b.compileSchema(source)
	if err != nil {
		return rule{}, err
	}
	r := rule{"Is JSON that fits the schema.", contents, onText(func(answer string) eval.Grade {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
		if err != nil {
			return gradeJSON(answer)
		}
		if err := schema.Validate(value); err != nil {
			return fail("Does not fit the schema: %s.", violations(err))
		}
		return pass()
	})}
	b.schemas.Store(string(key), r)
	return r, nil
}

// compileSchema also returns the content of the schema and of every file that it refers to.
func (b *Builder) compileSchema(source any) (*jsonschema.Schema, []string, error) {
	source, path, err := b.resolve(source)
	if err != nil {
		return nil, nil, err
	}
	source = unwrapSchema(source)
	if object, _ := source.(map[string]any); len(object) > 0 && !constrains(object) {
		return nil, nil, errors.New(
			"the schema has no keyword that an answer could fail; write one such as {type: object, required: [label]}",
		)
	}
	return b.compileAt(source, path)
}

// resolve returns what the file that source names holds, or else source, with the path that a $ref
// in it is relative to.
func (b *Builder) resolve(source any) (content any, path string, err error) {
	path, isFile := source.(string)
	if !isFile {
		return source, filepath.Join(b.env.Dir, "inline-schema"), nil
	}
	if strings.Contains(path, "://") {
		return nil, "", notFetched(path)
	}
	path = config.Under(b.env.Dir, path)
	content, err = b.load(path)
	return content, path, err
}

func (b *Builder) load(path string) (content any, err error) {
	if b.inCase() && !isUnder(b.env.Dir, path) {
		return nil, fmt.Errorf(
			"%s is no file in the suite's folder, and a case can name no other; correct the path, or move the file there",
			path,
		)
	}
	err = config.Load(path, &content)
	return content, err
}

// isUnder reports whether path exists in dir, with no symbolic link that leads out.
func isUnder(dir, path string) bool {
	dir, errDir := filepath.Abs(dir)
	path, errPath := filepath.Abs(path)
	name, err := filepath.Rel(dir, path)
	if errors.Join(errDir, errPath, err) != nil {
		return false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil
}

func (b *Builder) compileAt(source any, path string) (*jsonschema.Schema, []string, error) {
	if object, ok := source.(map[string]any); !ok || len(object) == 0 {
		return nil, nil, errors.New(
			"the schema is empty or not a mapping; write one such as {type: object}, or name its file",
		)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, nil, err
	}
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
	files, compiler := &schemaFiles{builder: b}, jsonschema.NewCompiler()
	compiler.UseLoader(files)
	compiler.AssertFormat()
	if err := errors.Join(files.note(source), compiler.AddResource(address, source)); err != nil {
		return nil, nil, err
	}
	schema, err := compiler.Compile(address)
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, nil, load.Err
	} else if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, nil, fmt.Errorf("not a valid JSON Schema: %s", violations(invalid.Err))
	}
	slices.Sort(files.contents[1:])
	return schema, files.contents, err
}

// schemaFiles loads what a $ref names from local files, never from the network.
type schemaFiles struct {
	builder  *Builder
	contents []string
}

func (f *schemaFiles) Load(address string) (any, error) {
	path, err := jsonschema.FileLoader{}.ToFile(address)
	if err != nil {
		return nil, notFetched(address)
	}
	schema, err := f.builder.load(path)
	if err != nil {
		return nil, err
	}
	return schema, f.note(schema)
}

func (f *schemaFiles) note(schema any) error {
	content, err := json.Marshal(schema)
	f.contents = append(f.contents, string(content))
	return cmp.Or(err, checkKeywords(schema))
}

func notFetched(address string) error {
	return problem.Errorf("schemas are not fetched from the network; save %s as a file and give its path", address)
}

// violations lists the innermost causes of a validation error on one line.
func violations(err error) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	var causes []string
	for queue := []*jsonschema.ValidationError{root}; len(queue) > 0; queue = queue[1:] {
		queue = append(queue, queue[0].Causes...)
		if len(queue[0].Causes) == 0 {
			causes = append(causes, text.Clip(strings.TrimPrefix(queue[0].Error(), "at '': "), 200))
		}
	}
	slices.Sort(causes)
	return strings.Join(firstFew(causes), "; ")
}

// Generate writes the JSON Schema of the suite file, from the yaml and doc tags of its Go types, and the types of a
// case in Python and TypeScript.
package main

import (
	"encoding"
	"encoding/json"
	"log"
	"os"
	"path"
	"reflect"
	"slices"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/gavel-eval/gavel/internal/judge"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: schemagen REPOSITORY")
	}
	schema, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	files := faceFiles()
	files["internal/setup/gavel.schema.json"] = string(schema)
	for name, content := range files {
		if err := os.WriteFile(path.Join(os.Args[1], name), []byte(content), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

func generate() ([]byte, error) {
	types := map[string]reflect.Type{}
	r := jsonschema.Reflector{
		FieldNameTag: "yaml", Anonymous: true, ExpandedStruct: true, RequiredFromJSONSchemaTags: true,
		Namer: func(t reflect.Type) string {
			if t.Kind() != reflect.Struct {
				return ""
			}
			name := path.Base(t.PkgPath()) + "." + t.Name()
			types[name] = t
			return name
		},
		LookupComment: func(t reflect.Type, name string) string {
			if name == "" {
				return ""
			}
			f, _ := t.FieldByName(name)
			return f.Tag.Get("doc")
		},
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			switch t {
			case reflect.TypeFor[time.Duration]():
				return &jsonschema.Schema{Extras: oneOfTypes("string", "number"), Pattern: `^([0-9.]+(ns|us|µs|ms|s|m|h)?)+$`}
			case reflect.TypeFor[problem.Place]():
				return &jsonschema.Schema{Comments: notAKey}
			}
			return nil
		},
	}
	root := r.Reflect(suite.Config{})
	for name, definition := range root.Definitions {
		loosen(definition, "")
		if short := shortForm(types[name], definition); short != nil {
			root.Definitions[name] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{definition, short}}
		}
	}
	loosen(root, "")
	root.Definitions["case"] = caseSchema()
	root.Title = "Gavel suite"
	data, err := json.MarshalIndent(root, "", "  ")
	return append(data, '\n'), err
}

const notAKey = "not a key"

func oneOfTypes(names ...string) map[string]any { return map[string]any{"type": names} }

// shares are the keys whose value is from 0 to 1.
var shares = []string{"min_pass_rate", "min_case_pass_rate", "min_win_rate", "max_drop", "holdout", "sample"}

// loosen makes the schema of a Go type take all that package config does. key names the value.
func loosen(s *jsonschema.Schema, key string) {
	if s == nil {
		return
	}
	switch s.Type {
	case "object":
		s.Type, s.Extras = "", oneOfTypes("object", "null")
		for _, name := range keys(s) {
			if property := s.Properties.Value(name); property.Comments == notAKey {
				s.Properties.Delete(name)
			} else {
				loosen(property, name)
			}
		}
		for _, value := range s.PatternProperties {
			loosen(value, key)
		}
		loosen(s.AdditionalProperties, "")
	case "array":
		loosen(s.Items, "")
		if key == "criteria" || key == "compare" {
			for _, name := range judge.Builtins() {
				s.Items.Examples = append(s.Items.Examples, name)
			}
		}
		list := &jsonschema.Schema{Extras: oneOfTypes("array", "null"), Items: s.Items}
		s.Type, s.Items, s.AnyOf = "", nil, []*jsonschema.Schema{list, s.Items}
	case "string":
		s.Type, s.Extras = "", oneOfTypes("string", "number", "boolean")
	case "boolean":
		s.Type, s.Enum = "", []any{true, false, "yes", "no", "on", "off"}
	case "number":
		if slices.Contains(shares, key) {
			s.Minimum, s.Maximum = "0", "1"
		}
	}
}

func keys(s *jsonschema.Schema) (names []string) {
	if s.Properties != nil {
		for pair := s.Properties.Oldest(); pair != nil; pair = pair.Next() {
			names = append(names, pair.Key)
		}
	}
	return names
}

// shortForm returns the single values that a struct also takes, by asking it, or nil.
func shortForm(t reflect.Type, long *jsonschema.Schema) *jsonschema.Schema {
	if t == nil { // a named list or map
		return nil
	}
	short, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler)
	if !ok {
		return nil
	}
	if short.UnmarshalText([]byte("any text")) == nil {
		return &jsonschema.Schema{Type: "string"}
	}
	s := new(jsonschema.Schema)
	if short.UnmarshalText([]byte("true")) == nil {
		s.Enum = append(s.Enum, true)
	}
	for _, word := range append(keys(long), "yes", "on") {
		if short.UnmarshalText([]byte(word)) == nil {
			s.Enum = append(s.Enum, word)
		}
	}
	return s
}

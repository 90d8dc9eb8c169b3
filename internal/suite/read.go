package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/target"
)

// A source is the text of a suite file.
type source struct{ name, text string }

// ReadConfig reads a suite file without building anything.
func ReadConfig(path string) (cfg Config, err error) {
	err = cfg.readFile(path, nil)
	cfg.At = problem.Place{File: path}
	if dir, absErr := filepath.Abs(filepath.Dir(path)); absErr == nil {
		cfg.Name, cfg.Unnamed = cmp.Or(cfg.Name, filepath.Base(dir)), cfg.Name == ""
	}
	return cfg, err
}

// ParseConfig is [ReadConfig] for a text, whose paths start in the working folder.
func ParseConfig(text string) (cfg Config, err error) {
	err = cfg.read(source{"suite", text}, nil)
	cfg.At = problem.Place{File: "suite"}
	return cfg, err
}

// readFile takes the files that extend this one, to find a circle.
func (c *Config) readFile(path string, extending []string) error {
	text, err := config.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return problem.Place{
			File: path,
		}.Errorf(
			"no such suite file; name one, or see a working example with %s",
			hint.Gavel("demo"),
		)
	}
	if err != nil {
		return err
	}
	return c.read(source{path, text}, append(extending, filepath.Base(path)))
}

func (c *Config) read(file source, extending []string) error {
	var own Config
	at := problem.Place{File: file.name}
	err := config.Decode(file.text, at, &own)
	switch base := filepath.Clean(own.Extends); {
	case err != nil || own.Extends == "":
		*c = own
	case base != filepath.Base(base):
		return at.Errorf(
			"extends names a file in another folder, whose paths would start elsewhere; put the two side by side",
		)
	case slices.Contains(extending, base):
		return at.Errorf("extends leads back to %s; remove it from one of the files", base)
	default:
		if err := c.readFile(filepath.Join(filepath.Dir(file.name), base), extending); err != nil {
			return err
		}
		err = c.extend(file, own)
	}
	if own.Sources != nil {
		c.sortSources(file)
	}
	return err
}

// extend lays a file, which holds own, over the suite that it extends.
func (c *Config) extend(file source, own Config) error {
	base := c.Target
	c.Target = nil
	if own.Simulator != nil { // a model is replaced whole, as the judge is, so that no key goes to another's address
		c.Simulator = nil
	}
	if own.Embedder != nil {
		c.Embedder = nil
	}
	for name := range own.Variants {
		delete(c.Variants, name)
	}
	err := config.DecodeOver(file.text, problem.Place{File: file.name}, c)
	c.Target = base
	if err != nil || own.Target == nil {
		return err
	}
	merged, err := own.Target.Over(*cmp.Or(base, new(target.Config)))
	c.Target = &merged
	return own.Target.At.Wrap(err)
}

func (c *Config) sortSources(file source) {
	c.Cases, c.inline = nil, nil
	for _, entry := range c.Sources {
		if _, isCase := entry.(map[string]any); isCase {
			c.inline = &file
		} else if entry != nil {
			c.Cases = append(c.Cases, fmt.Sprint(entry))
		}
	}
}

// HasCases reports whether the suite names any cases.
func (c *Config) HasCases() bool { return len(c.Cases)+len(c.InMemory) > 0 || c.inline != nil }

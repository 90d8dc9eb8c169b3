package explain

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/config"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/label"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/project"
	"github.com/gavel-eval/gavel/internal/shape"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A record is what a team keeps of its causes. It is a file beside the suite, so that CI has it too.
type record struct {
	Kinds  []Kind   `yaml:"kinds,omitempty"`
	Triage []Triage `yaml:"triage,omitempty"`
}

// A Kind is a cause that a model has named, or a person has written in the file.
type Kind struct {
	At          problem.Place `yaml:"-"`
	Name        string        `yaml:"name"`
	Description string        `yaml:"description,omitempty"`
}

// A Triage is what a person makes of a whole cause. It changes no grade.
type Triage struct {
	At problem.Place `yaml:"-" json:"-"`
	// Cause is its id, and Name is only for those who read the file.
	Cause string `yaml:"cause" json:"-"`
	Name  string `yaml:"name,omitempty" json:"-"`
	As    string `yaml:"as" json:"as"`
	Note  string `yaml:"note,omitempty" json:"note,omitempty"`
	Rater string `yaml:"rater,omitempty" json:"rater,omitempty"`
}

// Triages lists the values of [Triage.As].
func Triages() []string { return []string{label.AppBug, label.RubricFlaw, label.WrongCase} }

// NoTriage takes a cause's triage back.
const NoTriage = "none"

// String words the triage, such as "app bug (ana): the key has expired". t may be nil.
func (t *Triage) String() string {
	if t == nil {
		return ""
	}
	words := strings.ReplaceAll(t.As, "_", " ")
	if t.Rater != "" {
		words += " (" + t.Rater + ")"
	}
	if t.Note != "" {
		words += ": " + t.Note
	}
	return words
}

// File returns the path of the suite's file of kinds and triage.
func File(s *suite.Suite) string { return s.Sibling("causes.yaml") }

func loadRecord(s *suite.Suite) (*record, error) {
	r := new(record)
	if _, err := os.Stat(File(s)); errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err := config.Load(File(s), r); err != nil {
		return nil, err
	}
	var problems problem.List
	for _, t := range r.Triage {
		if !slices.Contains(Triages(), t.As) {
			problems.Add(t.At.Errorf("unknown triage %.40q; %s", t.As, problem.Suggest(t.As, Triages())))
		}
	}
	for _, k := range r.Kinds {
		if strings.TrimSpace(k.Name) == "" {
			problems.Add(k.At.Errorf("the kind has no name; give it one, or remove it"))
		}
	}
	return r, problems.Err()
}

// readRecord turns a mistake in the file into a warning, since it must not keep anyone from a run's report.
func (e *Explanation) readRecord(p *project.Project) *record {
	if p == nil || p.Suite == nil || p.Suite.Path == "" {
		return new(record)
	}
	r, err := loadRecord(p.Suite)
	if err != nil {
		e.Warnings.Addf("Triage and kinds are left out: %v", err)
		return new(record)
	}
	return r
}

// editing keeps a server's requests from losing each other's changes.
var editing sync.Mutex

func editRecord(s *suite.Suite, edit func(*record)) error {
	editing.Lock()
	defer editing.Unlock()
	r, err := loadRecord(s)
	if err != nil {
		return err
	}
	edit(r)
	data, err := encodeYAML(r)
	if err != nil {
		return err
	}
	const opening = "# Gavel rewrites this file, and keeps no comment. You may edit it, and should commit it.\n"
	if len(opening)+len(data) > config.MaxFileSize { // it could not be read again
		return problem.Place{File: File(s)}.Errorf(
			"would grow past the limit of %d MB; shorten the note, or remove old entries", config.MaxFileSize>>20)
	}
	return atomicfile.WriteBytes(File(s), append([]byte(opening), data...))
}

// encodeYAML quotes every text, so that none can be read back as something else.
func encodeYAML(v any) ([]byte, error) {
	return yaml.MarshalWithOptions(v, yaml.IndentSequence(true), yaml.CustomMarshaler(func(s string) ([]byte, error) {
		return shape.Marshal(s)
	}))
}

func (r *record) triageOf(id string) *Triage {
	if at := slices.IndexFunc(r.Triage, func(t Triage) bool { return t.Cause == id }); at >= 0 {
		return &r.Triage[at]
	}
	return nil
}

// Find returns the cause that has this id or name.
func (e *Explanation) Find(ref string) (*Cause, error) {
	for _, c := range e.Causes {
		if c.ID == ref || strings.EqualFold(c.Name, ref) {
			return c, nil
		}
	}
	return nil, problem.Errorf("%s has no cause %.80q; take an id from %s", e.run.Header.Name(), ref, e.command())
}

func (e *Explanation) command() hint.Command { return hint.Gavel("explain", e.Run) }

// SetTriage records what a person makes of a cause. It holds in every run that has the cause.
func (e *Explanation) SetTriage(p *project.Project, c *Cause, t Triage) error {
	if choices := append(Triages(), NoTriage); !slices.Contains(choices, t.As) {
		return problem.Errorf("unknown triage %.40q; %s", t.As, problem.Suggest(t.As, choices))
	}
	if p.Suite == nil {
		return errors.Join(p.SuiteErr, problem.Errorf("triage goes in a file beside the suite; name that with --suite"))
	}
	t.Cause = c.ID
	if c.ByMeaning || !e.run.Header.IsTraffic() { // a name by code may quote a user, and the file gets committed
		t.Name = c.Name
	}
	return editRecord(p.Suite, func(r *record) {
		r.Triage = slices.DeleteFunc(r.Triage, func(earlier Triage) bool { return earlier.Cause == c.ID })
		if t.As != NoTriage {
			r.Triage = append(r.Triage, t)
		}
		c.Triage = r.triageOf(c.ID)
	})
}

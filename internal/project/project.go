package project

import (
	"errors"
	"sync"

	"github.com/gavel-eval/gavel/eval"
	"github.com/gavel-eval/gavel/internal/call"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/suite"
	"github.com/gavel-eval/gavel/internal/text"
)

// A Project is what a command works on. It may be copied, as for other calls, and copies share the
// suite and the history.
type Project struct {
	// Suite is nil where there is none, since runs can be read without one, and where it has SuiteErr.
	Suite    *suite.Suite
	SuiteErr error
	*History
	// Calls says how [Project.Connect] reaches the app and the judge.
	Calls call.Options
	// Face, if set, words a command so that it reaches this suite and store from where the user is.
	Face hint.Face
}

// Command is the project's [hint.Face].
func (p *Project) Command(c hint.Command) string {
	if p.Face == nil {
		return c.String()
	}
	return p.Face(c)
}

// Close closes the history and the suite.
func (p *Project) Close() error {
	err := p.History.Close()
	if p.Suite != nil {
		err = errors.Join(err, p.Suite.Close())
	}
	return err
}

// Holdout returns a test of whether a labelled case is in the holdout: by its own split, or by that of
// the suite's case with its id. The cases are read when the test first needs them.
func (p *Project) Holdout() func(*eval.Case) bool {
	ids := sync.OnceValue(func() map[string]bool {
		held := map[string]bool{}
		for row, err := range p.Suite.Rows() {
			if err == nil && row.Case.Split == eval.Holdout { // a run reports the rows that are wrong
				held[row.Case.ID], held[questionKey(&row.Case)] = true, true
				held[questionKey(&eval.Case{Input: eval.Ask(row.Case.Question())})] = true // as where files are not named
			}
		}
		return held
	})
	return func(c *eval.Case) bool {
		return c.Split == eval.Holdout || ids()[c.ID] || c.QuestionWithFiles() != "" && ids()[questionKey(c)]
	}
}

// questionKey finds a case again in a label that was written by hand, and may lack its id.
func questionKey(c *eval.Case) string { return eval.Fingerprint(text.Words(c.QuestionWithFiles())...) }

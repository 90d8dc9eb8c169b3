package grow

import (
	"path/filepath"
	"slices"

	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

// AllDrafts names every draft.
const AllDrafts = "all"

// DraftsFile returns the file of a suite's drafts, which people may edit.
func DraftsFile(s *suite.Suite) string { return s.Sibling("drafts.yaml") }

// A Draft is a case that no person has approved.
type Draft struct {
	ID               string `json:"id"`
	Bucket           string `json:"bucket"`
	Question         string `json:"question"`
	ExpectedBehavior string `json:"expected_behavior,omitempty"`
	// File is where the draft stands, or where an approved one went.
	File string `json:"file"`
}

func draftOf(row *dataset.Row) Draft {
	return Draft{row.Case.ID, row.Case.Bucket, row.Case.Question(), row.Case.ExpectedBehavior, row.Place.File}
}

// openDrafts returns an editor of the suite's cases, and the drafts. The caller must close the editor.
func openDrafts(s *suite.Suite, visit func(*dataset.Row)) (*Editor, []*dataset.Row, error) {
	editor, err := OpenEditor(s, visit)
	if err != nil {
		return nil, nil, err
	}
	drafts, err := editor.Read(DraftsFile(s))
	if editor.IsCaseFile(DraftsFile(s)) {
		err = s.At.Errorf(
			"cases takes in %s, so drafts would count before anyone approved them; narrow it",
			filepath.Base(DraftsFile(s)),
		)
	}
	if err != nil {
		editor.Close()
		return nil, nil, err
	}
	return editor, drafts, nil
}

// ListDrafts returns the drafts that wait for a person.
func ListDrafts(s *suite.Suite) ([]Draft, error) {
	editor, rows, err := openDrafts(s, func(*dataset.Row) {})
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	drafts := make([]Draft, len(rows))
	for i, row := range rows {
		drafts[i] = draftOf(row)
	}
	return drafts, nil
}

// DecideDrafts approves drafts, which makes them cases, or else drops them. It changes nothing unless it can
// settle all of ids, which may be [AllDrafts].
func DecideDrafts(s *suite.Suite, ids []string, approve bool) ([]Draft, error) {
	taken := map[string]string{}
	editor, rows, err := openDrafts(s, func(row *dataset.Row) { taken[row.Case.ID] = row.Case.Question() })
	if err != nil {
		return nil, err
	}
	defer editor.Close()
	var problems problem.List
	var waiting []string
	settled := []Draft{}
	for _, row := range rows {
		c := row.Case
		waiting = append(waiting, c.ID)
		if !slices.Contains(ids, c.ID) && !slices.Contains(ids, AllDrafts) {
			continue
		}
		draft := draftOf(row)
		switch input, exists := taken[c.ID]; {
		case !approve, exists && input == c.Question(): // an approval was cut short between its two files
		case exists:
			problems.Add(row.Place.Errorf("another case has the id %s; give this draft its own", c.ID))
		default:
			s.Place(&c)
			place, err := editor.Add(&c, row.Answer)
			problems.Add(row.Place.Wrap(err))
			draft.File, taken[c.ID] = place.File, c.Question()
		}
		settled = append(settled, draft)
	}
	for _, id := range ids {
		if id != AllDrafts && !slices.Contains(waiting, id) {
			problems.Add(problem.Errorf("there is no draft %q; see them with %s", id, hint.Gavel("generate").Switch("list")))
		}
	}
	for _, draft := range settled { // last, so that the cases are saved first
		problems.Add(editor.Remove(DraftsFile(s), draft.ID))
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return settled, editor.Save()
}

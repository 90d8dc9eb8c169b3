package mutate

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gavel-eval/gavel/internal/atomicfile"
	"github.com/gavel-eval/gavel/internal/dataset"
	"github.com/gavel-eval/gavel/internal/grow"
	"github.com/gavel-eval/gavel/internal/hint"
	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/suite"
)

// A Fix is a requirement for a case, which waits for approval.
type Fix struct {
	ID string `json:"id"`
	grow.Requirement
}

// fixesFile lies beside the suite. No pattern of case files matches its extension, so no run reads it.
func fixesFile(s *suite.Suite) string {
	return strings.TrimSuffix(s.Path, filepath.Ext(s.Path)) + ".fixes"
}

// maxFixesSize leaves room for the fixes of a million cases.
const maxFixesSize = 256 << 20

func readFixes(path string) (fixes []Fix, err error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFixesSize {
		return nil, problem.Place{File: path}.Errorf("is larger than the limit of %d MB; delete it", maxFixesSize>>20)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &fixes)
	}
	if err != nil {
		return nil, problem.Place{File: path}.Errorf("cannot be read as a JSON list of fixes: %w; mend or delete it", err)
	}
	return fixes, nil
}

func writeFixes(path string, fixes []Fix) error {
	if len(fixes) == 0 {
		return os.RemoveAll(path)
	}
	data, _ := json.MarshalIndent(fixes, "", "  ") // texts always encode
	return atomicfile.WriteBytes(path, append(data, '\n'))
}

// draft adds the gaps' requirements to those that wait. One that waits already stays, since it may have been edited.
func (r *Result) draft(s *suite.Suite) error {
	r.DraftsFile = fixesFile(s)
	fixes, err := readFixes(r.DraftsFile)
	if err != nil {
		return err
	}
	waits := map[string]bool{}
	for _, f := range fixes {
		waits[f.ID] = true
	}
	for _, gap := range r.Gaps {
		if gap.Requirement != nil && !waits[gap.ID] {
			fixes = append(fixes, Fix{gap.ID, *gap.Requirement})
		}
	}
	r.Drafted = len(fixes)
	return writeFixes(r.DraftsFile, fixes)
}

// Decide writes the fixes for the named cases, or all, into the case files, or else drops them. It changes nothing
// unless it can write every one.
func Decide(s *suite.Suite, ids []string, approve bool) ([]Fix, error) {
	path := fixesFile(s)
	fixes, err := readFixes(path)
	if err != nil {
		return nil, err
	}
	if len(fixes) == 0 {
		return nil, problem.Errorf("no fix waits; draft some with %s", hint.Gavel("mutate").Switch("fix"))
	}
	var chosen, rest []Fix
	for _, f := range fixes {
		if slices.Contains(ids, f.ID) || slices.Contains(ids, grow.AllDrafts) {
			chosen = append(chosen, f)
		} else {
			rest = append(rest, f)
		}
	}
	for _, id := range ids {
		if id != grow.AllDrafts && !slices.ContainsFunc(chosen, func(f Fix) bool { return f.ID == id }) {
			return nil, problem.Errorf("no fix waits for the case %q; see %s", id, path)
		}
	}
	if approve {
		if err := apply(s, chosen); err != nil {
			return nil, err
		}
	}
	return chosen, writeFixes(path, rest)
}

func apply(s *suite.Suite, fixes []Fix) error {
	files := map[string][]string{}
	editor, err := grow.OpenEditor(s, func(row *dataset.Row) {
		files[row.Case.ID] = slices.Compact(append(files[row.Case.ID], row.Place.File))
	})
	if err != nil {
		return err
	}
	defer editor.Close()
	for _, f := range fixes {
		if files[f.ID] == nil {
			return problem.Errorf("the suite no longer has the case %q; drop its fix with %s",
				f.ID, hint.Gavel("mutate").With("reject", f.ID))
		}
		for _, path := range files[f.ID] {
			if err := editor.Require(path, f.ID, f.Requirement); err != nil {
				return err
			}
		}
	}
	return editor.Save()
}

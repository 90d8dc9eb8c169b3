package project

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gavel-eval/gavel/internal/problem"
	"github.com/gavel-eval/gavel/internal/store"
)

// An Import is a run file that is now in the store.
type Import struct {
	File string `json:"file"`
	store.Imported
}

// Import adds run files to the store: the oldest first, so that ids follow time and a baseline is
// there before the runs that name it. A file that cannot be used does not keep the others out.
func (h *History) Import(ctx context.Context, paths []string) ([]Import, error) {
	var problems problem.List
	started := map[string]time.Time{}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		header, err := IdentifyFile(path)
		if err == nil {
			started[path] = header.Started
		}
		return problems.Add(err)
	})
	slices.SortStableFunc(paths, func(a, b string) int { return started[a].Compare(started[b]) })
	imports := []Import{}
	for _, path := range paths {
		s, err := h.Store(ctx)
		if err != nil {
			return imports, err
		}
		imported, err := importFile(ctx, s, path)
		if err == nil {
			imports = append(imports, Import{path, *imported})
		} else if !problem.Is(err) {
			return imports, err
		}
		problems.Add(problem.Place{File: path}.Wrap(err))
	}
	return imports, problems.Err()
}

func importFile(ctx context.Context, s *store.Store, path string) (*store.Imported, error) {
	file, err := store.OpenRunFile(path)
	if err != nil {
		return nil, err
	}
	if end := file.Header().End; end != nil {
		end.Basis = unknownBasis // a file may have other reviews or rules than those of its ending
	}
	imported, err := s.Import(ctx, file)
	return imported, errors.Join(err, file.Close())
}

package web

import (
	"context"
	"slices"
	"strconv"

	"github.com/gavel-eval/gavel/eval"
)

// searchedForPairs is how many of the newest stored runs are looked at for one to compare with.
const searchedForPairs = 200

// isWhole reports whether a run took all of its suite, and came to its end.
func isWhole(h *eval.Header) bool {
	return h.End != nil && h.End.Stopped == "" && !h.End.Dropped && len(h.LeftOut) == 0 && h.Quick == nil
}

// wholeBefore returns the newest of the rows that is a whole, earlier run of the same suite and variant, or nil.
func wholeBefore(h *eval.Header, rows []*runRow) (found *runRow) {
	for _, row := range rows {
		isAlike := row.Suite == h.Suite && row.VariantName() == h.VariantName() && row.UID != h.UID
		if isAlike && isWhole(row.Header) && row.Started.Before(h.Started) &&
			(found == nil || row.Started.After(found.Started)) {
			found = row
		}
	}
	return found
}

// lastPair returns the references of the newest two whole runs that can be compared, or two empty ones.
func lastPair(rows []*runRow) (older, newer string) {
	newestFirst := slices.SortedStableFunc(
		slices.Values(rows),
		func(a, b *runRow) int { return b.Started.Compare(a.Started) },
	)
	for _, row := range newestFirst {
		if before := wholeBefore(row.Header, rows); isWhole(row.Header) && before != nil {
			return before.Ref, row.Ref
		}
	}
	return "", ""
}

// storedRows returns some of a suite's runs, newest first.
func (s *Server) storedRows(ctx context.Context, suite string, limit, offset int) (rows []*runRow, err error) {
	stored, err := s.History.StoreIfAny(ctx)
	if stored == nil {
		return nil, err
	}
	headers, err := stored.Runs(ctx, suite, limit, offset)
	for _, h := range headers {
		ref := strconv.FormatInt(h.ID, 10)
		rows = append(rows, newRunRow(h, ref, "Run "+ref))
	}
	return rows, err
}

func (s *Server) fileRows() (rows []*runRow) {
	for _, f := range s.files.all() {
		rows = append(rows, newRunRow(f.header, f.name, f.title))
	}
	return rows
}

// runBefore returns the stored run that this one is best compared with, or "".
func (s *Server) runBefore(ctx context.Context, run *Run) (string, error) {
	if run.IsTraffic() {
		return "", nil
	}
	rows, err := s.storedRows(ctx, run.Header.Suite, searchedForPairs, 0)
	if before := wholeBefore(run.Header, rows); before != nil {
		return before.Ref, nil
	}
	return "", err
}
